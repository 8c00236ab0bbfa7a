from dataclasses import replace

import numpy as np
import pytest

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.samples import Motion, PenTrace
from biostation.edge.fusion.error_rates import equal_error
from biostation.edge.modalities.signature import TRAIT
from biostation.edge.modalities.signature.matchers import MotionMatcher, TraceMatcher
from biostation.simulators.people.pen_motion import pen_motion
from biostation.simulators.people.signature import forgery, signature

TRACES, MOTIONS = TraceMatcher.shipped(), MotionMatcher.shipped()
THRESHOLD = -0.38  # near the equal-error point of real skilled forgeries, for every pen
PENS = {
    "pressure": (TRACES, lambda trace, seed: trace),
    "no pressure": (TRACES, lambda trace, seed: replace(trace, pressure=None)),
    "motion": (MOTIONS, pen_motion),
}


@pytest.fixture(params=PENS)
def features_of(request):
    matcher, pen = PENS[request.param]
    return lambda *traces: [matcher.extract(pen(trace, seed)) for seed, trace in enumerate(traces)]


@pytest.fixture
def matcher(request, features_of):
    return PENS[request.node.callspec.params["features_of"]][0]


@pytest.fixture(scope="module")
def template():
    return TRACES.enrol([TRACES.extract(signature(0, attempt)) for attempt in range(5)])


def score(template, trace):
    return TRACES.compare([template], TRACES.extract(trace))[0]


def attempts(person, count):
    return [signature(person, attempt) for attempt in range(count)]


def test_writers_pass_and_forgers_and_others_fail(matcher, features_of):
    templates = [unpack_arrays(pack_arrays(matcher.enrol(features_of(*attempts(p, 5))))) for p in range(10)]
    for person in range(10):
        genuine, forged = features_of(signature(person, 5), forgery(person, 0))
        assert (genuine.quality, genuine.hint) == (1, None)
        assert np.flatnonzero(matcher.compare(templates, genuine) > THRESHOLD).tolist() == [person]
        assert matcher.compare([templates[person]], forged)[0] < THRESHOLD


def test_impostors_gain_nothing_from_the_number_of_samples(matcher, features_of):
    own, others = features_of(*attempts(0, 12)), features_of(*(signature(person, 0) for person in range(1, 6)))
    templates = [matcher.enrol(own[:count]) for count in (1, 3, 5, 12)]
    means = np.mean([matcher.compare(templates, other) for other in others], axis=0)
    assert means.max() < THRESHOLD
    assert means[1:].max() < means[2] + 0.06


def test_copies_of_one_sample_still_tell_the_writer_from_others(matcher, features_of):
    first, second, other = features_of(*attempts(0, 2), signature(1, 0))
    template = matcher.enrol([first] * 5)
    same, genuine, impostor = (matcher.compare([template], probe)[0] for probe in (first, second, other))
    assert np.inf > same > genuine > impostor + 0.5


def test_a_template_of_unrelated_scribbles_does_not_accept_strangers(matcher, features_of):
    scribbles = features_of(*(signature(person, 0) for person in range(12)))
    template = matcher.enrol(scribbles[:5])
    assert max(matcher.compare([template], stranger)[0] for stranger in scribbles[5:]) < THRESHOLD


@pytest.mark.parametrize("seconds", [0.4, 2.5, 20])
def test_plain_circles_match_nobody(matcher, features_of, seconds):
    time_s = np.arange(0, seconds, 0.01)
    circles = PenTrace(time_s, np.c_[np.cos(18 * time_s), np.sin(18 * time_s)], 1 + time_s, np.zeros(len(time_s), int))
    templates = [matcher.enrol(features_of(*attempts(person, 3))) for person in range(3)]
    assert matcher.compare(templates, *features_of(circles)).max() < THRESHOLD - 0.2


def test_a_score_does_not_depend_on_other_templates(template):
    probe = TRACES.extract(signature(0, 5))
    assert TRACES.compare([TRACES.enrol([probe]), template], probe)[1] == TRACES.compare([template], probe)[0]


@pytest.mark.parametrize(("scale", "turn_rad"), [(1e-3, 0), (400, 0.5), (1, np.pi / 2), (1, np.pi)])
def test_units_place_size_and_turn_do_not_matter(template, scale, turn_rad):
    trace = signature(0, 5)
    turn = np.array([[np.cos(turn_rad), np.sin(turn_rad)], [-np.sin(turn_rad), np.cos(turn_rad)]])
    moved = PenTrace(trace.time_s + 1.8e9, trace.position @ turn * scale - 77, trace.pressure * 1023, trace.stroke + 9)
    assert score(template, moved) == pytest.approx(score(template, trace), abs=0.01)


def at_rate(trace, rate_hz):
    time_s = np.arange(trace.time_s[0], trace.time_s[-1], 1 / rate_hz)
    x, y, pressure, stroke = (
        np.interp(time_s, trace.time_s, v) for v in (*trace.position.T, trace.pressure, trace.stroke)
    )
    touching = stroke % 1 == 0
    return PenTrace(time_s[touching], np.c_[x, y][touching], pressure[touching], stroke[touching].astype(int))


def as_neo_reports(trace):
    position_mm = trace.position * 60 / np.ptp(trace.position[:, 0])
    return replace(trace, time_s=trace.time_s.round(3), position=np.round(position_mm / 0.024) * 0.024)


@pytest.mark.parametrize("rate_hz", [50, 120, 240, 400])
def test_rate_and_quantisation_hardly_matter(template, rate_hz):
    trace = signature(0, 5)
    assert score(template, as_neo_reports(at_rate(trace, rate_hz))) == pytest.approx(score(template, trace), abs=0.08)


def test_a_tip_that_rests_on_the_paper_first_is_passed_over(template):
    trace = signature(0, 5)
    held = np.r_[np.zeros(300, int), np.arange(len(trace.time_s))]
    time_s = np.r_[np.arange(-300, 0) / 100, trace.time_s]
    resting = PenTrace(time_s, trace.position[held], trace.pressure[held], trace.stroke[held])
    assert score(template, resting) == pytest.approx(score(template, trace), abs=0.02)


def test_pressure_is_left_out_when_either_side_lacks_it(template):
    *enrolled, probe = attempts(0, 6)
    bare = replace(probe, pressure=None)
    mixed = TRACES.enrol([TRACES.extract(trace) for trace in (*enrolled[:4], replace(enrolled[4], pressure=None))])
    assert score(mixed, probe) == score(mixed, bare) == score(template, bare) != score(template, probe)
    assert score(template, replace(probe, pressure=np.ones_like(probe.pressure))) == score(template, bare)


def test_a_motion_sensors_axes_and_long_rest_do_not_matter():
    *enrolled, probe = (pen_motion(trace, seed) for seed, trace in enumerate(attempts(0, 4)))
    template = MOTIONS.enrol([MOTIONS.extract(motion) for motion in enrolled])
    readings = (
        np.pad(v[:, [1, 2, 0]], ((4000, 4000), (0, 0)), "edge") for v in (probe.acceleration_g, probe.rotation_dps)
    )
    remounted = Motion(np.arange(len(probe.time_s) + 8000) / 100, *readings)
    plain, changed = (MOTIONS.compare([template], MOTIONS.extract(motion))[0] for motion in (probe, remounted))
    assert changed == pytest.approx(plain, abs=0.02)


def test_real_forgeries_are_told_from_real_signatures_also_as_a_neo_pen_reports_them(real_data):
    genuine, forged = [], []
    for writer in ("s011", "s019", "s025", "s027"):
        traces = {file.stem: TRAIT.read_file(file) for file in (real_data / "signature-svc2004" / writer).glob("*.csv")}
        template = TRACES.enrol([TRACES.extract(traces.pop(f"g0{number}")) for number in range(1, 6)])
        for name, trace in traces.items():
            scores = genuine if name.startswith("g") else forged
            scores.append(score(template, trace))
            if (np.diff(trace.time_s.round(3)) > 0).all():
                assert score(template, as_neo_reports(trace)) == pytest.approx(scores[-1], abs=0.03)
    assert equal_error(genuine, forged).rate < 0.04
