import dataclasses

import cv2
import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.files.iso19794 import encode_iso
from biostation.core.samples import Image
from biostation.edge.modalities.fingerprint import TRAIT, minutiae_of
from biostation.simulators.people.fingerprint import fingerprint
from tests.edge.modalities.fingerprint.fingers import GENUINE_OVER, MATCHER, assert_recognised, template


def exported(sample):
    return minutiae_of(MATCHER.enrol([MATCHER.extract(sample)]))[0]


@pytest.mark.parametrize(("zoom", "suffix"), [(1, ".iso"), (0.5, ".IST"), (2, ".fmr")])
def test_a_finger_matches_its_exported_record_both_ways(tmp_path, zoom, suffix):
    path = tmp_path / f"finger{suffix}"
    path.write_bytes(encode_iso(exported(Image(cv2.resize(fingerprint(1, 0).pixels, None, fx=zoom, fy=zoom)))))
    record = TRAIT.read_file(path)
    assert record.dpi == pytest.approx(500 * zoom, rel=0.15)
    assert_recognised(record, 1)
    enrolled = MATCHER.enrol([MATCHER.extract(record)])
    assert MATCHER.compare([enrolled], MATCHER.extract(fingerprint(1, 1)))[0] > GENUINE_OVER


def test_each_enrolled_touch_is_exported():
    touches = [MATCHER.extract(fingerprint(0, attempt)) for attempt in range(3)]
    assert [(record.size_px, record.dpi) for record in minutiae_of(MATCHER.enrol(touches))] == [((256, 288), 500)] * 3


def test_an_imported_record_is_exported_where_it_was():
    record = exported(fingerprint(2, 0))
    again = exported(record)
    np.testing.assert_allclose(again.position_px, record.position_px, atol=1e-3)
    np.testing.assert_allclose(np.cos(again.angle_rad - record.angle_rad), 1)
    np.testing.assert_array_equal(again.kind, record.kind)


@pytest.mark.parametrize(
    "change",
    [
        lambda record: {"position_px": record.position_px[:0]},
        lambda record: {"position_px": record.position_px * 0},
        lambda record: {"position_px": record.position_px * 100},
        lambda record: {"angle_rad": record.angle_rad * np.nan},
        lambda record: {"dpi": 0},
    ],
    ids=["none", "one place", "far apart", "NaN", "no resolution"],
)
def test_unusable_minutiae_are_refused(change):
    record = minutiae_of(template(0))[0]
    with pytest.raises(TryAgain):
        MATCHER.extract(dataclasses.replace(record, **change(record)))


def test_places_angles_and_kinds_agree_with_another_makers_records(real_data):
    found, aligned, same_kind = [], [], []
    for path in sorted((real_data / "finger-fvc2002-db1").glob("*/01.png")):
        # Those records were made from pictures stretched to this size.
        ours = exported(Image(cv2.resize(TRAIT.read_file(path).pixels, (300, 400))))
        theirs = TRAIT.read_file(path.with_suffix(".iso"))
        distance_px = np.linalg.norm(theirs.position_px[:, None] - ours.position_px, axis=2)
        near, nearest = distance_px.min(axis=1) < 8, distance_px.argmin(axis=1)
        found += [*near]
        aligned += list(np.cos(theirs.angle_rad - ours.angle_rad[nearest])[near] > np.cos(np.radians(25)))
        same_kind += [*(theirs.kind == ours.kind[nearest])[near]]
    assert np.mean(found) > 0.7
    assert np.mean(aligned) > 0.9
    assert np.mean(same_kind) > 0.7
