import cv2
import numpy as np
import pytest

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.samples import DepthImage
from biostation.edge.modalities.face3d.camera import assumed_focal_px
from biostation.edge.modalities.face3d.surface_matcher import SurfaceMatcher
from biostation.edge.modalities.matcher import Features
from tests.edge.modalities.face3d.scenes import ball, frame, person

MATCHER = SurfaceMatcher.shipped()
THRESHOLD = -0.2  # real captures part at about this score


def _kinect_crop():
    depth_mm = cv2.resize(frame(person()).depth_mm, None, fx=365 / 384, fy=365 / 384, interpolation=cv2.INTER_NEAREST)
    return DepthImage(np.where(depth_mm < 1200, 4 * np.round(depth_mm / 4), 0)[154:303, 245:364])


def _wide_frame():
    depth_mm = cv2.resize(frame(person()).depth_mm, (1066, 800), interpolation=cv2.INTER_NEAREST)
    return DepthImage(np.pad(depth_mm[40:-40], ((0, 0), (107, 107))))


VIEWS = {
    "turned left": lambda: frame(person(turn_deg=(0, 35, 0))),
    "near profile": lambda: frame(person(turn_deg=(0, -65, 0))),
    "nodding": lambda: frame(person(turn_deg=(25, 0, 0))),
    "leaning": lambda: frame(person(turn_deg=(0, 0, 20))),
    "far": lambda: frame(person(place_mm=(0, -30, 1150))),
    "off to a side": lambda: frame(person(turn_deg=(0, 20, 0), place_mm=(300, -100, 750))),
    "a bystander": lambda: frame(person(), person(1, place_mm=(330, -120, 1100))),
    "a thing in front": lambda: frame(person(), np.roll(ball(60, 600), 110, axis=1)),
    "noisy": lambda: frame(person(), noise_mm=2, grain_px=1.5),
    "a Kinect crop": _kinect_crop,
    "1280 x 720, geometry unknown": _wide_frame,
}


@pytest.fixture(scope="module")
def enrolled():
    return [MATCHER.extract(frame(person(number))) for number in range(5)]


@pytest.fixture(scope="module")
def templates(enrolled):
    return [unpack_arrays(pack_arrays(MATCHER.enrol([features]))) for features in enrolled]


@pytest.mark.parametrize("make", VIEWS.values(), ids=VIEWS)
def test_a_head_matches_only_itself(templates, make):
    own, *others = MATCHER.compare(templates, MATCHER.extract(make()))
    assert max(others) < THRESHOLD < own


def test_symmetry_lets_one_side_match_the_other(templates):
    left, right = (MATCHER.extract(frame(person(turn_deg=(0, yaw, 0)))) for yaw in (55, -55))
    own, *others = MATCHER.compare([MATCHER.enrol([left]), *templates[1:]], right)
    assert own > max(others) + 0.1


def test_the_far_cheek_of_a_turned_head_counts_little():
    x, *_, weights = MATCHER.extract(frame(person(turn_deg=(0, 30, 0)))).arrays["patch"]
    far, near = sorted(weights[side * x > 35].mean() for side in (1, -1))
    assert far < 0.7 * near


def test_a_score_depends_on_neither_other_templates_nor_repeated_samples(enrolled, templates):
    alone = MATCHER.compare([MATCHER.enrol([enrolled[1]] * 3)], enrolled[0])
    assert alone[0] == pytest.approx(MATCHER.compare(templates, enrolled[0])[1], abs=1e-6)


def test_a_scrap_of_a_face_matches_nobody(enrolled, templates):
    patch = enrolled[0].arrays["patch"]
    scrap = Features({**enrolled[0].arrays, "patch": patch[:, np.hypot(*patch[:2]) < 20]}, 1)
    assert MATCHER.compare(templates, scrap).max() < THRESHOLD


@pytest.mark.parametrize(
    ("size", "focal_px"), [((640, 480), 384), ((848, 480), 424), ((512, 424), 365), ((119, 149), 365)]
)
def test_the_focal_length_follows_from_the_size(size, focal_px):
    assert assumed_focal_px(*size) == focal_px
