"""Recordings to CSV, WAV and pictures, and back."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from biostation.core.errors import InputError
from biostation.core.files.writing import STATION_TIME, write_sample
from biostation.core.samples import Audio, GazeTrace, Motion, PenTrace, Sample, UnitAnswer
from biostation.drivers.chunk import Chunk, series_length
from biostation.drivers.tap import Facts
from biostation.simulators.recordings import Recording
from biostation.simulators.recordings.entries import Entry
from biostation.simulators.recordings.writing import new_header, write_recording

INDEX_NAME = "index.csv"
PIECE_S = 0.1  # of an imported series, and from one imported picture to the next


def export(recording: Recording, folder: Path, devices: Sequence[str] = (), *, raw: bool = False) -> int:
    """A folder for each device, and an index that gives each file's start. Returns the number of files in the index."""
    names = recording.chosen(devices)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already", "Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    count = 0
    with (folder / INDEX_NAME).open("w", newline="") as file:
        index = csv.writer(file)
        index.writerow(["file", STATION_TIME, "readings", "lost", "answer"])
        for name in names:
            (own := folder / _folder_name(name)).mkdir()
            for number, run in enumerate(recording.runs(name), 1):
                sample, station_s = run.raw if raw else run.sample, run.station_time_s - recording.header.began_s
                if isinstance(sample, UnitAnswer):
                    path, answer = own, f"slot {sample.slot}: {'yes' if sample.matched else 'no'}"
                else:
                    path, answer, count = write_sample(own, f"{number:06}", sample, station_s), "", count + 1
                index.writerow([path.relative_to(folder).as_posix(), station_s[0], len(run), run.lost, answer])
    return count


def import_files(path: Path, files: Mapping[str, Sequence[Path]], *, encrypt: bool = True) -> None:
    """Each trait becomes a device of its name, which gives its files, or a folder's, one after another."""
    from biostation.edge.modalities import TRAITS  # an export has no need of the matchers

    header = new_header({trait: {"driver": None, "trait": TRAITS[trait].name, "settings": {}} for trait in files})

    def entries() -> Iterator[Entry]:
        for trait, given in files.items():
            start_s = header.began_s
            for file in (file for each in given for file in _listed(each, TRAITS[trait].file_suffixes)):
                chunk = _timed(TRAITS[trait].read_file(file), start_s, file)
                yield Entry(start_s, trait, Facts("file"))
                yield from (Entry(float(piece.station_time_s[-1]), trait, piece) for piece in _pieces(chunk))
                start_s = float(chunk.station_time_s[-1]) + PIECE_S

    write_recording(path, header, entries(), encrypt=encrypt)


def _folder_name(device: str) -> str:
    """It stays inside the export, and no spreadsheet takes it for a formula."""
    safe = quote(device, safe="").replace(".", "%2E")
    return safe if safe[:1].isalnum() else f"_{safe}"


def _listed(path: Path, suffixes: Sequence[str]) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted(file for file in path.iterdir() if file.suffix.lower() in suffixes):
        return found
    raise InputError(f"{path} holds no file that ends in {', '.join(suffixes)}", "Check the folder and its trait.")


def _timed(sample: Sample, start_s: float, file: Path) -> Chunk:
    if series_length(sample) == 0:
        raise InputError(f"{file}: it holds no readings", "Leave it out.")
    if isinstance(sample, Audio):
        return Chunk(sample, start_s + np.arange(len(sample.waveform)) / sample.rate_hz)
    if isinstance(sample, PenTrace | Motion | GazeTrace):
        return Chunk(sample, start_s + sample.time_s - sample.time_s[0])
    return Chunk(sample, np.array([start_s]))


def _pieces(chunk: Chunk) -> list[Chunk]:
    if series_length(chunk.sample) is None:
        return [chunk]
    starts = np.flatnonzero(np.diff(chunk.station_time_s // PIECE_S, prepend=-math.inf)).tolist()
    return [chunk[start:end] for start, end in zip(starts, [*starts[1:], len(chunk)], strict=True)]
