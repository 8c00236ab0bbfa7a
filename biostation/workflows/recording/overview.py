"""What a recording holds, as figures and as a page of plots."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np

from biostation.calibration.report import Page, Section, Table, plot
from biostation.core.files.writing import named_columns
from biostation.core.samples import Audio, DepthImage, Floats, GazeTrace, Image, Motion, PenTrace
from biostation.drivers.chunk import Chunk, series_length
from biostation.simulators.recordings import Recording
from biostation.simulators.recordings.entries import Document, Session
from biostation.simulators.recordings.replaying import has_wire

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS = 3000  # of one line
MOST_FRAMES = 6
MOST_RUNS = 20
SPED_UP = 10  # times the usual rate; a real device that is set wrongly stays below it
PEN_RATE_HZ = 200  # no device that lacks a usual rate is quicker than a pen
HASTE = 1.05  # more than any clock is off: a simulator played faster than real time


@dataclass(frozen=True)
class Overview:
    file: str
    began: str
    duration_s: float
    encrypted: bool
    complete: bool
    release: str
    config: Document
    devices: list[Document]
    sessions: list[Document]


def overview(recording: Recording, devices: Sequence[str] = ()) -> Overview:
    header = recording.header
    return Overview(
        str(recording.path),
        datetime.fromtimestamp(header.began_unix_ns / 1e9, UTC).isoformat(timespec="seconds"),
        recording.duration_s,
        recording.encrypted,
        recording.complete,
        header.release,
        header.config,
        [
            vars(recording.device(name))
            | vars(recording.tally(name))
            | {"replays": "bytes" if has_wire(recording, name) else "samples"}
            for name in recording.chosen(devices)
        ],
        [_session(session, header.began_s) for session in recording.sessions],
    )


def rate_shown(device: Document) -> str:
    """The rate of a simulator that played in haste tells only how quick the computer was."""
    if (rate_hz := device["rate_hz"]) is None:
        return "-"
    sped_up = device["driver"] and rate_hz > SPED_UP * (device["usual_rate_hz"] or PEN_RATE_HZ)
    return "sped up" if sped_up else f"{rate_hz:.1f}"


def page_of(recording: Recording, devices: Sequence[str] = ()) -> Page:
    found = overview(recording, devices)
    sections = [_section(recording, device) for device in found.devices]
    return Page(recording.path.name, f"{found.duration_s:.1f} s from {found.began}. It shows biometric data.", sections)


def _session(session: Session, began_s: float) -> Document:
    result = session.outcome.get("error") or session.outcome.get("outcome", "enrolled")
    return {"at_s": session.began_s - began_s, "kind": session.kind, "client": session.client, "result": result}


def _section(recording: Recording, device: Document) -> Section:
    facts = [device[key] or "-" for key in ("device_model", "serial_number")]
    figures = [*facts, device["readings"], rate_shown(device), device["lost"]]
    table = Table(("model", "serial number", "readings", "a second", "lost"), [figures])
    section = Section(device["name"], [table, *dict.fromkeys(device["faults"])])
    runs = recording.runs(device["name"])
    if (first := next(runs, None)) is None:
        return section
    runs, began_s = itertools.chain([first], runs), recording.header.began_s
    if isinstance(first.sample, Image | DepthImage):
        with plot(section, "Frames, evenly spread", (9.0, 1.8)) as figure:
            step = -(-device["readings"] // MOST_FRAMES)
            _draw_frames(figure, list(itertools.islice(runs, 0, None, step)), began_s)
    elif series_length(first.sample) is not None:
        caption = "Readings by seconds from the recording's start. What was played fast is drawn at its own pace"
        with plot(section, caption, (9.0, 3.6)) as figure:
            _draw_series(figure, itertools.islice(runs, MOST_RUNS), began_s)
    return section


def _draw_frames(figure: "Figure", frames: Sequence[Chunk], began_s: float) -> None:
    for place, frame in enumerate(frames, 1):
        axes = figure.add_subplot(1, MOST_FRAMES, place, title=f"{frame.station_time_s[0] - began_s:.2f} s")
        match frame.sample:
            case Image(pixels):
                axes.imshow(pixels if pixels.ndim == 2 else pixels[..., ::-1], cmap="gray", vmin=0, vmax=255)
            case DepthImage(depth_mm):
                axes.imshow(np.ma.masked_equal(depth_mm, 0))
        axes.set_axis_off()


def _draw_series(figure: "Figure", runs: Iterable[Chunk], began_s: float) -> None:
    """Columns of one unit share a panel."""
    lines: dict[str, dict[str, list[tuple[Floats, Floats]]]] = {}
    for run in runs:
        time_s = paced_s(run) - began_s
        for name, values in _columns(run).items():
            unit = "position" if name in ("x", "y") else name.rpartition("_")[2]
            lines.setdefault(unit, {}).setdefault(name, []).append(_thinned(time_s, values))
    panels = figure.subplots(len(lines), sharex=True, squeeze=False)[:, 0]
    for axes, (unit, columns) in zip(panels, lines.items(), strict=True):
        for colour, (name, pieces) in enumerate(columns.items()):
            for number, piece in enumerate(pieces):
                axes.plot(*piece, color=f"C{colour}", linewidth=0.7, label=None if number else name)
        axes.set_ylabel(unit)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def paced_s(run: Chunk) -> Floats:
    """The station's times, unless they squeeze the readings together."""
    station_s = own_s = run.station_time_s
    if isinstance(run.sample, Audio):
        own_s = np.arange(len(run)) / run.sample.rate_hz
    elif isinstance(run.sample, PenTrace | Motion | GazeTrace):
        own_s = run.sample.time_s
    return own_s - own_s[0] + float(station_s[0]) if np.ptp(own_s) > HASTE * np.ptp(station_s) else station_s


def _columns(run: Chunk) -> dict[str, Floats]:
    if isinstance(run.sample, PenTrace | Motion | GazeTrace):
        return {name: values for name, values in named_columns(run.sample).items() if name != "button"}
    return {"sound": run.sample.waveform} if isinstance(run.sample, Audio) else {}


def _thinned(time_s: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each stretch keeps its least and its greatest value, so that no spike is hidden."""
    if len(values) <= MOST_POINTS:
        return time_s, values
    starts = np.linspace(0, len(values), MOST_POINTS // 2, endpoint=False, dtype=int)
    extremes = np.column_stack([np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)])
    return np.repeat(time_s[starts], 2), extremes.ravel()
