"""Samples as the files that this package's readers, and other programs, open."""

from pathlib import Path

import numpy as np
import PIL.Image
import soundfile

from biostation.core.errors import InputError
from biostation.core.files.columns import ACCELERATION, GAZE_POSITION, PEN_POSITION, PRESSURE, ROTATION, TIME
from biostation.core.samples import Audio, DepthImage, Floats, GazeTrace, Image, Motion, PenTrace, Sample

STATION_TIME = "station_s"


def write_sample(folder: Path, stem: str, sample: Sample, station_s: Floats) -> Path:
    """Without loss, but for a depth camera's lens. A table gets `station_s` as its last column."""
    match sample:
        case Audio(waveform, rate_hz):
            soundfile.write(path := folder / f"{stem}.wav", waveform, rate_hz, "FLOAT")
        case Image(pixels, dpi):
            picture = PIL.Image.fromarray(pixels if pixels.ndim == 2 else pixels[..., ::-1])
            picture.save(path := folder / f"{stem}.png", compress_level=1, dpi=dpi and (dpi, dpi))
        case DepthImage(depth_mm):
            PIL.Image.fromarray(depth_mm).save(path := folder / f"{stem}.tiff", compression="tiff_adobe_deflate")
        case PenTrace() | Motion() | GazeTrace():
            columns = {TIME.name: sample.time_s, **named_columns(sample), STATION_TIME: station_s}
            rows = zip(*(values.tolist() for values in columns.values()), strict=True)
            with (path := folder / f"{stem}.csv").open("w") as file:
                print(*columns, sep=",", file=file)
                file.writelines(f"{','.join(map(str, row))}\n" for row in rows)
        case _:
            raise InputError(f"{type(sample).__name__} cannot be written as a file", "Leave that device out.")
    return path


def named_columns(sample: PenTrace | Motion | GazeTrace) -> dict[str, Floats]:
    match sample:
        case PenTrace():
            groups = [(PEN_POSITION, sample.position), ((PRESSURE,), sample.pressure)]
        case Motion():
            groups = [(ACCELERATION, sample.acceleration_g), (ROTATION, sample.rotation_dps)]
        case GazeTrace():
            groups = [(GAZE_POSITION, sample.position_px)]
    columns = {
        column.name: axis
        for group, values in groups
        if values is not None
        for column, axis in zip(group, np.atleast_2d(values.T), strict=True)
    }
    if isinstance(sample, PenTrace):  # released for the first point of each stroke, as in SVC2004
        columns["button"] = np.where(np.diff(sample.stroke, prepend=-1) == 0, 1, 0)
    return columns
