import contextlib

import numpy as np
import pytest

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import DepthImage
from biostation.edge.modalities.face3d import TRAIT
from biostation.edge.modalities.face3d.camera import CAMERA_HINT
from biostation.edge.modalities.face3d.quality import ALONE_HINT, TURN_HINT, UNCOVER_HINT, assess, find_face
from biostation.edge.modalities.face3d.segmentation import BACK_HINT, CLOSER_HINT, FACE_HINT
from tests.edge.modalities.face3d.scenes import WALL, ball, frame, person, sheet

UNUSABLE = {
    "no readings": (lambda: DepthImage(0 * WALL), FACE_HINT),
    "not numbers": (lambda: DepthImage(np.nan * WALL), FACE_HINT),
    "infinite": (lambda: DepthImage(np.inf * WALL), FACE_HINT),
    "a far wall": (frame, FACE_HINT),
    "a near wall": (lambda: frame(WALL - 1500), FACE_HINT),
    "noise": (lambda: DepthImage(np.random.default_rng(0).uniform(300, 1500, (149, 119)).astype("f4")), FACE_HINT),
    "a ball": (lambda: frame(ball(95)), FACE_HINT),
    "the back of a head": (lambda: frame(person(turn_deg=(0, 180, 0))), FACE_HINT),
    "a chest": (lambda: DepthImage(frame(person()).depth_mm[330:], 384, (320, 0)), FACE_HINT),
    "too near": (lambda: frame(ball(80, 290)), BACK_HINT),
    "too far": (lambda: frame(person(place_mm=(0, 0, 1600))), CLOSER_HINT),
    "two faces": (lambda: frame(person(0, place_mm=(-230, 0, 800)), person(1, place_mm=(230, 0, 830))), ALONE_HINT),
    "one pixel": (lambda: DepthImage(WALL[:1, :1]), CAMERA_HINT),
    "no pixels": (lambda: DepthImage(WALL[:0]), CAMERA_HINT),
    "no focal length": (lambda: DepthImage(WALL, 0.0), CAMERA_HINT),
    "no centre": (lambda: DepthImage(WALL, 384, (np.nan, 0)), CAMERA_HINT),
}


@pytest.mark.parametrize(("make", "hint"), UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_frame_gets_a_hint(make, hint):
    with pytest.raises(TryAgain) as refusal:
        find_face(make())
    assert refusal.value.remedy == hint


@pytest.mark.parametrize("noise", [{}, {"noise_mm": 2.5, "grain_px": 2}])
@pytest.mark.parametrize(
    "picture",
    [
        {},
        {"turn_deg": (0, 60, 0)},
        {"turn_deg": (-45, 20, 15)},
        {"radius_mm": 80},
        {"radius_mm": -150, "turn_deg": (0, 0, 90)},
        {"oval": True, "size_mm": (140, 190), "radius_mm": 100},
        {"oval": True, "size_mm": (140, 190), "distance_mm": 720},
        {"size_mm": (130, 180), "aside_mm": 100},
    ],
    ids=str,
)
def test_a_picture_before_its_holder_is_a_spoof(picture, noise):
    with pytest.raises(SpoofSuspected):
        find_face(frame(person(place_mm=(0, -30, 870)), sheet(**picture), **noise))


def test_a_crop_that_a_plane_fills_is_a_spoof():
    with pytest.raises(SpoofSuspected):
        find_face(DepthImage(4 * np.round(np.tile(np.linspace(170, 200, 119, dtype=np.float32), (149, 1)))))


def test_a_screen_beside_the_client_is_no_spoof():
    assert assess(find_face(frame(person(), sheet(600, aside_mm=300)))) == (1, None)


def test_a_turned_head_has_a_lower_quality():
    quality, hint = assess(find_face(frame(person(turn_deg=(0, 40, 0)))))
    assert 0.4 < quality < 0.8
    assert hint == TURN_HINT


def test_a_face_with_holes_has_a_lower_quality():
    image = frame(person())
    image.depth_mm[208:222, 290:314] = image.depth_mm[208:222, 326:350] = 0
    quality, hint = assess(find_face(image))
    assert quality < 1
    assert hint == UNCOVER_HINT


def test_any_window_and_geometry_gives_features_or_a_refusal():
    random, matcher, whole = np.random.default_rng(0), TRAIT.matchers[0].shipped(), frame(person()).depth_mm
    scores = []
    for _ in range(150):
        top, left, bottom, right = random.integers([100, 200, 240, 320], [240, 320, 480, 640])
        focal_px = 384 * np.exp(random.normal() * random.choice([0.05, 1.5]))
        with contextlib.suppress(TryAgain, SpoofSuspected):
            features = matcher.extract(DepthImage(whole[top:bottom, left:right], focal_px))
            scores.extend(matcher.compare([matcher.enrol([features])], features))
    assert len(scores) > 10
    assert np.isfinite(scores).all()


def test_real_captures_are_faces_and_never_pictures(real_data):
    """A few show no face: the head is bowed or thrown back, or the sensor gave no readings there."""
    qualities = dict.fromkeys(sorted((real_data / "face-depth").glob("*/*.png")), 0.0)
    for file in qualities:
        with contextlib.suppress(TryAgain):
            qualities[file], _ = assess(find_face(TRAIT.read_file(file)))
    frontal = np.array([quality for file, quality in qualities.items() if file.stem == "01"])
    assert np.mean([quality > 0 for quality in qualities.values()]) > 0.98
    assert frontal.min() > 0
    assert np.mean(frontal == 1) > 0.9
