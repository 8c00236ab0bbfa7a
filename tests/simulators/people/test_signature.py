import numpy as np

from biostation.simulators.people.signature import forgery, signature


def test_an_attempt_repeats_only_itself():
    np.testing.assert_array_equal(signature(1, 2).position, signature(1, 2).position)
    traces = [write(person, attempt) for write in (signature, forgery) for person in range(3) for attempt in range(3)]
    assert len({trace.position.tobytes() for trace in traces}) == len(traces)


def test_signatures_have_a_plausible_size_and_forgers_are_slower():
    for person in range(10):
        trace = signature(person, 0)
        assert 40 < np.ptp(trace.position[:, 0]) < 100
        assert 0 < trace.pressure.min() < trace.pressure.max() < 1
        assert trace.stroke[-1] > trace.stroke[0]
        assert forgery(person, 0).time_s[-1] > 1.1 * trace.time_s[-1]
