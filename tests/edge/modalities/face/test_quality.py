from dataclasses import replace

import cv2
import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.edge.modalities.face import TRAIT
from biostation.edge.modalities.face.alignment import align, to_grey
from biostation.edge.modalities.face.occlusion import Occlusion, draw_occlusion, find_occlusion
from biostation.edge.modalities.face.quality import OCCLUSION_HINTS, assess
from biostation.simulators.people.face import face

COVERS = [Occlusion.SUNGLASSES, Occlusion.SCARF, Occlusion.SIDE]


@pytest.fixture
def good(hog_lbp):
    grey = to_grey(face(0, 0).pixels)
    return align(grey, hog_lbp.locate(grey))


def nose_moved(good, x, y):
    return {"landmarks": good.landmarks + np.outer([0, 0, 1, 0, 0], (x, y))}


def grainy(good):
    noisy = np.random.default_rng(0).normal(good.pixels, 40)
    return {"pixels": noisy.clip(0, 255).astype(np.uint8)}


FAULTS = {
    "too small": lambda good: {"size_px": 30},
    "cut off": lambda good: {"inset": -0.1},
    "too dark": lambda good: {"pixels": good.pixels // 20},
    "washed out": lambda good: {"pixels": cv2.convertScaleAbs(good.pixels, alpha=4)},
    "blurred": lambda good: {"pixels": cv2.GaussianBlur(good.pixels, (0, 0), 6)},
    "grainy": grainy,
    "turned away": lambda good: nose_moved(good, 32, 0),
    "tipped": lambda good: nose_moved(good, 0, 22),
}


def test_a_good_face_has_full_quality(good):
    assert assess(good) == (1, None)


@pytest.mark.parametrize("cause", FAULTS)
def test_an_unusable_face_is_refused_with_its_cause(good, cause):
    with pytest.raises(TryAgain, match=cause):
        assess(replace(good, **FAULTS[cause](good)))


def test_a_poor_face_counts_for_less_and_gets_a_hint(good):
    assert assess(replace(good, size_px=51)) == (0.5, "Come closer to the camera.")


@pytest.mark.parametrize("kind", COVERS)
def test_a_covered_face_counts_for_less_and_gets_a_hint(good, kind):
    quality, hint = assess(replace(good, pixels=draw_occlusion(good.pixels, kind, np.random.default_rng(0))))
    assert 0 < quality < 0.5
    assert hint == OCCLUSION_HINTS[kind]


def test_synthetic_occlusions_are_named_on_real_faces_of_another_set(hog_lbp, real_data):
    pictures = [TRAIT.read_file(real_data / f"face-lfw/s{n:03}/01.jpg").pixels for n in range(1, 40, 2)]
    faces = [to_grey(align(pixels, hog_lbp.locate(pixels)).pixels) for pixels in pictures]
    random = np.random.default_rng(0)
    for kind in Occlusion:
        assert sum(find_occlusion(draw_occlusion(grey, kind, random)) is kind for grey in faces) >= 17
