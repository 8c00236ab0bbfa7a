import contextlib
import dataclasses
import math
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import InputError
from biostation.core.files.iso19794 import encode_iso, read_iso
from biostation.core.samples import Minutiae

# 300 x 400 pixels at 197 a cm; a bifurcation at (165, 48) pointing up, and an ending at (258, 272) pointing left.
RECORD = bytes.fromhex(
    "464d5200 20323000 0000002a 0000 012c 0190 00c5 00c5 01 00  00000002  80a500304032 410201108000  0000"
)
ANSI_RECORD = RECORD[:8] + bytes.fromhex("002c 00330502") + RECORD[12:]


def read(record):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "finger.iso")
        path.write_bytes(record)
        return read_iso(path)


def changed(at, replacement):
    return RECORD[:at] + replacement + RECORD[at + len(replacement) :]


def test_reads_and_writes_a_known_record():
    minutiae = read(RECORD)
    assert minutiae.position_px.tolist() == [[165, 48], [258, 272]]
    assert minutiae.angle_rad == pytest.approx([math.pi / 2, math.pi])
    assert (minutiae.kind.tolist(), minutiae.quality.tolist()) == ([2, 1], [0.5, 0])
    assert (minutiae.size_px, round(minutiae.dpi)) == ((300, 400), 500)
    assert encode_iso(minutiae) == RECORD


def test_oblong_pixels_are_made_square():
    minutiae = read(changed(20, (394).to_bytes(2)))
    assert (minutiae.position_px.tolist(), minutiae.size_px) == ([[165, 24], [258, 136]], (300, 200))


def test_padding_after_the_record_is_passed_over():
    assert encode_iso(read(RECORD + bytes(100))) == RECORD


@pytest.mark.parametrize("length", range(1, len(RECORD)))
def test_a_record_cut_anywhere_is_refused(length):
    with pytest.raises(InputError, match=r"finger\.iso: the record is cut off"):
        read(RECORD[:length])


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"\x89PNG" + bytes(40), "not a finger minutiae record"),
        (changed(4, b"030\0"), "another version"),
        (ANSI_RECORD, "ANSI 378 record"),
        (changed(18, bytes(2)), "resolution"),
        (changed(22, b"\0"), "no finger"),
        (changed(27, b"\x09"), "too short"),
        (changed(11, b"\x18"), "too short"),
        (changed(28, b"\xc0"), "damaged"),
        (changed(33, b"\x65"), "damaged"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(record, cause):
    with pytest.raises(InputError, match=cause):
        read(record)


@pytest.mark.parametrize(
    "change",
    [
        {"position_px": np.array([[-1.0, 0], [0, 0]])},
        {"position_px": np.array([[16384.0, 0], [0, 0]])},
        {"angle_rad": np.array([np.nan, 0])},
        {"kind": np.array([3, 1])},
        {"size_px": (70_000, 1)},
        {"dpi": 0},
    ],
)
def test_what_a_record_cannot_hold_is_refused(change):
    with pytest.raises(InputError, match="do not fit"):
        encode_iso(dataclasses.replace(read(RECORD), **change))


coordinates = st.floats(0, 16383)


@given(
    st.lists(st.tuples(coordinates, coordinates, st.floats(-7, 7), st.integers(0, 2), st.floats(0, 1)), max_size=255)
)
def test_minutiae_survive_a_record_to_its_precision(rows):
    x, y, angle_rad, kind, quality = np.reshape(rows, (-1, 5)).T
    found = read(encode_iso(Minutiae(np.column_stack([x, y]), angle_rad, kind.astype(int), quality, (640, 480), 569)))
    assert (np.abs(found.position_px.T - [x, y]) <= 0.5).all()
    assert (np.cos(found.angle_rad - angle_rad) >= math.cos(math.pi / 255)).all()
    assert (found.kind == kind).all()
    assert found.quality == pytest.approx(quality, abs=0.0051)
    assert found.dpi == pytest.approx(569, abs=1.27)


@given(st.integers(0, len(RECORD)), st.binary(min_size=1, max_size=6))
def test_damage_gives_usable_minutiae_or_an_input_error(at, damage):
    with contextlib.suppress(InputError):
        minutiae = read(changed(at, damage))
        assert np.isfinite(minutiae.position_px).all()
        assert minutiae.dpi > 0


def test_another_makers_records_are_read_and_written_back_unchanged(real_data):
    paths = sorted((real_data / "finger-fvc2002-db1").glob("*/*.iso"))
    assert len(paths) == 80
    for path in paths:
        assert encode_iso(read_iso(path)) == path.read_bytes()
