import cv2
import numpy as np
import pytest

from benchmarks.accuracy.fingerprint import results, small_frame
from benchmarks.result import equal_error_of
from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.samples import Image, Minutiae
from biostation.simulators.people.fingerprint import fingerprint
from tests.edge.modalities.fingerprint.fingers import IMPOSTORS_UNDER, MATCHER, assert_recognised, scores, template


@pytest.mark.parametrize("person", range(10))
def test_synthetic_people_are_told_apart_also_on_a_small_reader(person):
    assert_recognised(fingerprint(person, 1), person)
    assert_recognised(small_frame(fingerprint(person, 2)), person)


@pytest.mark.parametrize("degrees", [35, 90, 180, 250])
def test_any_turn_is_tolerated(degrees):
    pixels = np.pad(fingerprint(1, 1).pixels, 40, "edge")
    turn = cv2.getRotationMatrix2D((168, 184), degrees, 1)
    assert_recognised(Image(cv2.warpAffine(pixels, turn, (336, 368), borderMode=cv2.BORDER_REPLICATE)), 1)


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize("dpi", [250, 380, 569, 700, 1000])
def test_any_resolution_is_tolerated(dpi, stated):
    pixels = cv2.resize(fingerprint(2, 1).pixels, None, fx=dpi / 500, fy=dpi / 500, interpolation=cv2.INTER_AREA)
    assert_recognised(Image(pixels, dpi if stated else None), 2)


@pytest.mark.parametrize(
    "change",
    [lambda grey: 255 - grey, lambda grey: grey // 8 + 100, lambda grey: np.dstack([grey] * 3)],
    ids=["negative", "faint", "colour"],
)
def test_the_tones_do_not_matter(change):
    assert_recognised(Image(change(fingerprint(3, 1).pixels)), 3)


def test_a_score_depends_on_no_other_template_and_survives_storage():
    probe, stored = fingerprint(4, 1), pack_arrays(template(4))
    assert MATCHER.compare([unpack_arrays(stored)], MATCHER.extract(probe))[0] == pytest.approx(scores(probe)[4])
    assert len(stored) < 20_000


def test_the_order_of_many_touches_does_not_matter():
    touches = [MATCHER.extract(fingerprint(person, 0)) for person in range(12)]
    templates = [MATCHER.enrol(touches), MATCHER.enrol(touches[::-1])]
    last, first = MATCHER.compare(templates, MATCHER.extract(fingerprint(11, 1)))
    assert last == pytest.approx(first)
    assert last > IMPOSTORS_UNDER


def test_a_second_touch_helps_its_owner_and_not_impostors():
    pixels = fingerprint(5, 0).pixels
    top, bottom = MATCHER.extract(Image(pixels[:130])), MATCHER.extract(Image(pixels[160:]))
    templates = [MATCHER.enrol([top]), MATCHER.enrol([top, bottom])]
    one, two = MATCHER.compare(templates, MATCHER.extract(Image(fingerprint(5, 1).pixels[160:])))
    assert one < IMPOSTORS_UNDER < two
    one, two = np.mean([MATCHER.compare(templates, MATCHER.extract(fingerprint(p, 0))) for p in range(6, 26)], axis=0)
    assert two < one + 0.02


@pytest.mark.parametrize(("count", "side_px"), [(6, 120), (255, 60), (255, 300), (60, 250)])
def test_sparse_or_crowded_minutiae_match_nobody(count, side_px):
    random = np.random.default_rng(count)
    position = random.uniform(0, side_px, (count, 2))
    round_a_core = np.arctan2(*(position - side_px / 2).T) + np.pi * random.integers(0, 2, count)
    wolf = Minutiae(position, round_a_core, np.ones(count, int), np.ones(count), (300, 300), 500)
    assert scores(wolf).max() < IMPOSTORS_UNDER


def test_real_fingers_meet_their_targets_and_small_prints_lift_no_impostor(real_data):
    *whole, _, crops = results(real_data)
    for result in whole:
        assert equal_error_of(result.held_out).rate <= result.first_step

    def impostor_tail(*chosen):
        return np.nanpercentile([trial.score for result in chosen for trial in result.trials if not trial.genuine], 99)

    assert impostor_tail(crops) < impostor_tail(*whole) + 0.05
