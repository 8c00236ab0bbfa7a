"""A stream, reduced to a few figures from which no sample can be rebuilt."""

import math
import time
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Audio, DepthImage, Floats, GazeTrace, Image, Motion, Sample
from biostation.core.validation import Strict
from biostation.drivers.chunk import Chunk
from biostation.drivers.timing import lower_hull

FEWEST_CHUNKS = 3
PIXEL_STEP = 8
CLIPPED_SOUND = 0.98  # of full scale
WHITE = 250
SMALLEST_RANGE_G = 1.9  # no accelerometer clips below its ±2 g setting
QUIET_PERCENTILE = 10  # of the chunks' levels: what is left between words
LATE_PERCENTILE = 90
SILENCE_DBFS = -150.0


class Note(NamedTuple):
    """What is kept of one chunk."""

    arrival_s: float
    taken_s: float  # of its last reading, by the device's clock if it has one
    readings: int
    lost: int
    level: float = math.nan
    clipped: float = math.nan
    digest: int | None = None  # of the last reading or frame


class Figures(Strict):
    rate_hz: float  # of the readings that arrived
    lost_share: float
    drift_share: float  # how much faster the device's clock runs than the station's
    jitter_s: float  # how much later than the quickest readings the late ones arrive
    level: float | None  # sound: dB of full scale; picture: grey level; depth: share with a reading; motion: g
    clipped_share: float | None
    frozen: bool


def note_of(chunk: Chunk, sound_s: float) -> Note:
    """Sound has no stamps, so its clock is `sound_s`, the length of all of it so far.

    The clock is judged as a calibration has corrected it, and the signal as the sensor gave it.
    """
    sample = chunk.sample
    if isinstance(sample, Motion | GazeTrace):
        taken_s = float(sample.time_s[-1])
    else:
        taken_s = sound_s if isinstance(sample, Audio) else float(chunk.station_time_s[-1])
    return Note(time.monotonic(), taken_s, len(chunk), chunk.lost, *_signal(chunk.raw))


def spans_time(notes: Sequence[Note]) -> bool:
    return len(notes) >= FEWEST_CHUNKS and notes[-1].taken_s > notes[0].taken_s


def figures_of(notes: Sequence[Note]) -> Figures | None:
    if not spans_time(notes):
        return None
    slope, delay_s = delays(notes)
    arrived, lost = sum(note.readings for note in notes[1:]), sum(note.lost for note in notes[1:])
    levels, clipped = np.array([(note.level, note.clipped) for note in notes]).T
    return Figures(
        rate_hz=arrived / ((notes[-1].taken_s - notes[0].taken_s) * slope),
        lost_share=lost / (arrived + lost),
        drift_share=1 / slope - 1,
        jitter_s=float(np.percentile(delay_s, LATE_PERCENTILE)),
        level=np.percentile(levels, QUIET_PERCENTILE) if np.isfinite(levels).all() else None,
        clipped_share=clipped.mean() if np.isfinite(clipped).all() else None,
        frozen=notes[0].digest is not None and len({note.digest for note in notes}) == 1,
    )


def delays(notes: Sequence[Note]) -> tuple[float, Floats]:
    """Station seconds per device second, and how long each chunk's first reading took beyond the least possible.

    A link or a busy computer only ever delays. So the true line runs under all arrivals, as close to them as it can:
    it is the edge of their lower hull that spans their mean time.
    """
    taken_s, arrival_s = np.array([(note.taken_s, note.arrival_s) for note in notes]).T
    hull = np.array(lower_hull(sorted(zip(taken_s, arrival_s, strict=True))))
    right = int(np.searchsorted(hull[:, 0], taken_s.mean()))
    run_s, rise_s = hull[right] - hull[right - 1]
    slope = max(float(rise_s / run_s), 1e-3)
    delay_s = arrival_s - hull[right, 1] - slope * (taken_s - hull[right, 0])
    spans = [1 - 1 / (note.readings + note.lost) for note in notes]  # a burst's first reading has waited for its last
    return slope, delay_s + slope * np.diff(taken_s, prepend=taken_s[0]) * spans


def _signal(sample: Sample) -> tuple[float, float, int | None]:
    """The level, the share that is clipped, and a digest."""
    match sample:
        case Audio(waveform):
            level_dbfs = 20 * math.log10(max(float(waveform.std()), 10 ** (SILENCE_DBFS / 20)))
            return level_dbfs, float(np.mean(np.abs(waveform) >= CLIPPED_SOUND)), None
        case Image(pixels):
            pixels = pixels[::PIXEL_STEP, ::PIXEL_STEP]
            return float(pixels.mean()), float(np.mean(pixels >= WHITE)), None  # its driver notices a frozen one
        case DepthImage(depth_mm):
            depth_mm = depth_mm[::PIXEL_STEP, ::PIXEL_STEP]
            return float(np.mean(depth_mm > 0)), math.nan, _digest(depth_mm) if depth_mm.any() else None
        case Motion(_, acceleration_g):
            clipped = np.abs(acceleration_g).max(axis=1) >= SMALLEST_RANGE_G
            return float(np.linalg.norm(acceleration_g, axis=1).mean()), clipped.mean(), _digest(acceleration_g[-1])
        case GazeTrace(_, position_px):
            return math.nan, math.nan, _digest(position_px[-1])
    return math.nan, math.nan, None


def _digest(values: NDArray[Any]) -> int:
    return zlib.crc32(values.tobytes())
