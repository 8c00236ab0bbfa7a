import numpy as np

from biostation.core.samples import GazeTrace
from tests.drivers.contract import Case, joined


def circling():
    """At an uneven 500 Hz, with a blink, and partly off the screen."""
    time_s = np.delete(np.random.default_rng(0).uniform(0.0015, 0.0025, 1000).cumsum(), slice(400, 500))
    return GazeTrace(time_s + 5, np.column_stack([960 + 1000 * np.cos(4 * time_s), 540 + 400 * np.sin(4 * time_s)]))


def check(sent, samples):
    trace = joined(samples)
    np.testing.assert_allclose(trace.time_s - trace.time_s[0], sent.time_s - sent.time_s[0], atol=2e-5)
    np.testing.assert_allclose(trace.position_px, sent.position_px, atol=0.01)


CASE = Case(circling, check, lambda trace: len(trace.time_s) > 0, packets_to_drop=7)
