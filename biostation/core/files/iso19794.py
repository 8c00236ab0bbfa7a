"""Finger minutiae records of ISO/IEC 19794-2:2005, in and out."""

import math
import struct
from pathlib import Path

import numpy as np

from biostation.core.errors import InputError
from biostation.core.files.content import read_bytes
from biostation.core.samples import Minutiae

ISO_SUFFIXES = (".iso", ".ist", ".fmr")
MOST_MEGABYTES = 1
MOST_MINUTIAE = 255
LARGEST_COORDINATE = 0x3FFF  # the two bits above it hold the minutia's kind

_MAGIC, _VERSION = b"FMR\0", b" 20\0"
_HEADER = struct.Struct(">4s4sI2xHHHHBx")  # magic, version, length, width, height, x and y pixels a cm, views
_VIEW = struct.Struct(">3xB")  # finger, impression type and quality (all left unknown), count of minutiae
_MINUTIA = np.dtype([("kind_and_x", ">u2"), ("y", ">u2"), ("angle", "u1"), ("quality", "u1")])
_EXTENSION = struct.Struct(">H")  # the length of the vendor's data that ends a view
_ANGLE_STEP_RAD = 2 * math.pi / 256
_CM_AN_INCH = 2.54
_EXPORT_AGAIN = "Export it again as an ISO/IEC 19794-2:2005 record."


def read_iso(path: Path) -> Minutiae:
    """The record's first finger view."""
    record = read_bytes(path, MOST_MEGABYTES)
    try:
        return _decode(record)
    except ValueError as error:
        raise InputError(f"{path}: {error}", _EXPORT_AGAIN) from None


def encode_iso(minutiae: Minutiae) -> bytes:
    """A record of one view. Positions are rounded to pixels and angles to 1/256 of a turn."""
    position, per_cm = np.rint(minutiae.position_px), np.rint(minutiae.dpi / _CM_AN_INCH)
    fits = (
        len(position) <= MOST_MINUTIAE
        and ((position >= 0) & (position <= LARGEST_COORDINATE)).all()
        and np.isfinite([minutiae.angle_rad, minutiae.quality]).all()
        and np.isin(minutiae.kind, (0, 1, 2)).all()
        and all(0 <= side <= 0xFFFF for side in minutiae.size_px)
        and 1 <= per_cm <= 0xFFFF
    )
    if not fits:
        remedy = f"Keep at most {MOST_MINUTIAE} minutiae, at pixels from 0 to {LARGEST_COORDINATE}."
        raise InputError("These minutiae do not fit an ISO/IEC 19794-2 record", remedy)
    rows = np.empty(len(position), _MINUTIA)
    rows["kind_and_x"] = minutiae.kind.astype(int) << 14 | position[:, 0].astype(int)
    rows["y"] = position[:, 1]
    rows["angle"] = np.rint(minutiae.angle_rad / _ANGLE_STEP_RAD) % 256
    rows["quality"] = np.rint(100 * minutiae.quality.clip(0, 1))
    view = _VIEW.pack(len(rows)) + rows.tobytes() + _EXTENSION.pack(0)
    return _HEADER.pack(_MAGIC, _VERSION, _HEADER.size + len(view), *minutiae.size_px, *[int(per_cm)] * 2, 1) + view


def _decode(record: bytes) -> Minutiae:
    _check_format(record)
    *_, length, width, height, x_per_cm, y_per_cm, views = _HEADER.unpack_from(record)
    if length > len(record):
        raise ValueError(f"the record is cut off after {len(record)} of its {length} bytes")
    if not views:
        raise ValueError("the record holds no finger")
    if not x_per_cm or not y_per_cm:
        raise ValueError("the record does not state its resolution")
    start = _HEADER.size + _VIEW.size
    if length < start or length < start + (count := _VIEW.unpack_from(record, _HEADER.size)[0]) * _MINUTIA.itemsize:
        raise ValueError("the record is too short for the minutiae that it announces")
    rows = np.frombuffer(record, _MINUTIA, count, start)
    kind = (rows["kind_and_x"] >> 14).astype(np.int8)
    if (kind > 2).any() or (rows["quality"] > 100).any():
        raise ValueError("the record is damaged: a minutia's kind or quality is out of range")
    squaring = x_per_cm / y_per_cm  # a sample's pixels are square
    position = np.column_stack([rows["kind_and_x"] & LARGEST_COORDINATE, (rows["y"] & LARGEST_COORDINATE) * squaring])
    size = (width, round(height * squaring))
    return Minutiae(
        position, rows["angle"] * _ANGLE_STEP_RAD, kind, rows["quality"] / 100, size, x_per_cm * _CM_AN_INCH
    )


def _check_format(record: bytes) -> None:
    if not _MAGIC.startswith(record[:4]):
        raise ValueError("this is not a finger minutiae record")
    if len(record) < _HEADER.size:
        raise ValueError("the record is cut off within its header")
    if record[4:8] != _VERSION:
        raise ValueError("the record is of another version (ISO/IEC 19794-2:2011 or ANSI 378-2009, for example)")
    # ANSI 378-2004 starts alike, but then has a length of two bytes, where an ISO record under 64 kB has zeros.
    if record[8:10] != bytes(2) and int.from_bytes(record[8:12]) != len(record):
        raise ValueError("this is an ANSI 378 record, whose header and angles differ from ISO's")
