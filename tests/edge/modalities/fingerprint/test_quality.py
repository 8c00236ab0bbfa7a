import cv2
import numpy as np
import pytest

from biostation.core.errors import TryAgain
from biostation.core.files.images import read_image
from biostation.core.samples import Image
from biostation.edge.modalities.fingerprint.quality import COVER_MORE
from biostation.simulators.people.fingerprint import fingerprint
from tests.edge.modalities.fingerprint.fingers import MATCHER

Y, X = np.mgrid[:300, :300]
NOISE = np.random.default_rng(0).uniform(0, 255, X.shape)
UNUSABLE = {
    "empty": np.zeros((0, 0)),
    "one pixel": np.zeros((1, 1)),
    "a sliver": NOISE[:50, :49],
    "huge": np.zeros((3000, 3000)),
    "black": 0 * X,
    "white": 0 * X + 255,
    "one dot": 255 * (np.hypot(X - 150, Y - 150) < 3),
    "a slope": X // 2,
    "noise": NOISE,
    "blurred noise": cv2.GaussianBlur(NOISE, (0, 0), 2),
    "stripes": 128 + 100 * np.cos(X * 0.7),
    "a chessboard": 255 * ((X // 30 + Y // 30) % 2),
    "a speck of a print": fingerprint(0, 0).pixels[60:110, 60:110],
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_picture_gets_a_hint(name):
    with pytest.raises(TryAgain) as refusal:
        MATCHER.extract(Image(UNUSABLE[name].astype(np.uint8)))
    assert refusal.value.remedy.endswith(".")


def test_a_good_touch_has_full_quality_and_a_small_one_a_hint():
    good = MATCHER.extract(fingerprint(0, 0))
    small = MATCHER.extract(Image(fingerprint(0, 0).pixels[80:200, 70:190]))
    assert (good.quality, good.hint) == (1, None)
    assert 0 < small.quality < 1
    assert small.hint == COVER_MORE


@pytest.mark.parametrize("folder", ["face-orl", "face-lfw", "vein", "chessboard"])
def test_other_real_pictures_are_refused(real_data, folder):
    paths = sorted(path for path in (real_data / folder).rglob("*") if path.suffix in (".png", ".jpg"))
    assert paths
    for path in paths[:: len(paths) // 8]:
        with pytest.raises(TryAgain):
            MATCHER.extract(read_image(path))
