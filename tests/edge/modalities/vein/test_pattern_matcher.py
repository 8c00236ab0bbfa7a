import contextlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.errors import TryAgain
from biostation.core.samples import Image
from biostation.edge.modalities.vein import TRAIT, PatternMatcher
from tests.edge.modalities.vein.pictures import close_up, fist, levels, moved, noise, palm

MATCHER = PatternMatcher.shipped()
THRESHOLD = 0.47  # between the genuine and the impostor scores of real hands


def features(pixels):
    return MATCHER.extract(Image(pixels))


def template(pictures):
    return MATCHER.enrol([features(pixels) for pixels in pictures])


def assert_only_first_matches(templates, pixels):
    own, *others = MATCHER.compare(templates, features(pixels))
    assert own > THRESHOLD > max(others)


@pytest.fixture(scope="module")
def templates():
    return [template(fist(person, attempt) for attempt in range(3)) for person in range(10)]


def test_synthetic_people_are_told_apart(templates):
    for person in range(10):
        assert features(fist(person, 3)).quality == 1
        assert_only_first_matches(templates[person:] + templates[:person], fist(person, 3))


CHANGES = {
    "turned": lambda pixels: moved(np.pad(pixels, 80), degrees=25),
    "turned back and farther": lambda pixels: moved(np.pad(pixels, 80), degrees=-20, scale=0.7),
    "shifted": lambda pixels: moved(pixels, shift=(50, 0)),
    "large": lambda pixels: cv2.resize(pixels, None, fx=8, fy=8),
    "small in a black frame": lambda pixels: np.pad(cv2.resize(pixels, None, fx=0.4, fy=0.4), ((50, 900), (700, 20))),
    "three channels": lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR),
    "dim": lambda pixels: pixels // 5,
    "grey backdrop": lambda pixels: pixels // 3 + 80,
    "noisy": lambda pixels: levels(pixels + (noise(128, 8) - 128.0)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_hand_is_known_however_it_is_seen(templates, change):
    assert_only_first_matches(templates, CHANGES[change](fist(0, 4)))


@pytest.mark.parametrize("picture", [palm, lambda person, attempt: close_up(fist(person + 1, attempt))])
def test_veins_decide_where_all_outlines_are_the_same(picture):
    """Close-ups start at person 1, since no vein crosses the middle of the first fist."""
    templates = [template(picture(person, attempt) for attempt in range(3)) for person in range(4)]
    assert_only_first_matches(templates, picture(0, 3))


@pytest.mark.parametrize("attempts", [[0], [0, 0, 0], range(10)])
def test_any_number_of_samples_makes_a_template(templates, attempts):
    enrolled = template(fist(0, attempt) for attempt in attempts)
    scores = [MATCHER.compare([enrolled], features(fist(person, 11)))[0] for person in range(6)]
    assert scores[0] > THRESHOLD > max(scores[1:])


def test_a_score_depends_on_its_own_stored_template_alone(templates):
    probe, stored = features(fist(2, 5)), pack_arrays(templates[2])
    assert len(stored) < 26_000
    assert MATCHER.compare([unpack_arrays(stored)], probe)[0] == MATCHER.compare(templates, probe)[2]
    assert MATCHER.compare([], probe).shape == (0,)


def drawn(*lines):
    pixels = np.zeros((400, 400), np.uint8)
    return cv2.polylines(pixels, np.array(lines), False, 180, 50)


UNUSABLE = {
    "black": (np.zeros((480, 640), np.uint8), "no hand"),
    "grey": (np.full((480, 640), 120, np.uint8), "no veins"),
    "white": (np.full((480, 640, 3), 255, np.uint8), "over-exposed"),
    "faint noise": (noise(120, 4), "no veins"),
    "loud noise": (noise(120, 60), "no veins|not of a hand"),
    "over-exposed": (levels(fist() * 2.0), "over-exposed"),
    "outline only": (cv2.GaussianBlur(levels((fist() > 40) * 180), (0, 0), 3), "no veins"),
    "far away": (np.pad(fist()[::8, ::8], 100), "too small"),
    "hook": (drawn([(30, 30), (30, 370), (370, 370), (370, 30)]), "not a hand's"),
    "chessboard": (levels((np.indices((280, 376)) // 20).sum(axis=0) % 2 * 180 + 30), "not of a hand"),
    "empty": (np.zeros((0, 0), np.uint8), "pixels a side"),
    "one pixel": (np.full((1, 1), 200, np.uint8), "pixels a side"),
    "endless": (np.zeros((50, 20000), np.uint8), "pixels a side"),
    "four channels": (np.zeros((100, 100, 4), np.uint8), "8-bit"),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_picture_gets_a_hint(name):
    pixels, cause = UNUSABLE[name]
    with pytest.raises(TryAgain, match=cause):
        features(pixels)


def test_glare_lowers_the_quality():
    pixels = fist()
    pixels[110:170, 150:230] = 255
    found = features(pixels)
    assert 0 < found.quality < 1
    assert "farther" in found.hint


@given(st.integers(0, 2**32), st.integers(1, 40), st.sampled_from([48, 90, 400, 4000]), st.sampled_from([48, 300]))
def test_no_blotches_match_anybody(templates, seed, detail, width, height):
    blotches = cv2.resize(noise(120, seed % 150, (detail, detail), seed), (width, height), interpolation=seed % 3)
    with contextlib.suppress(TryAgain):
        assert MATCHER.compare(templates[:3], features(blotches)).max() < THRESHOLD


def test_real_hands_are_known_in_a_later_session(real_data):
    def picture(hand, shot):
        return TRAIT.read_file(real_data / "vein" / hand / f"{shot}.png").pixels

    hands = ["s001", "s002", "s005", "s006", "s009", "s010"]
    templates = [template(picture(hand, f"1-{shot}") for shot in (1, 2, 3)) for hand in hands]
    for n, hand in enumerate(hands):
        assert_only_first_matches(templates[n:] + templates[:n], picture(hand, "2-1"))
