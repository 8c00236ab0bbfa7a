import numpy as np

from biostation.core.samples import PenTrace
from tests.drivers.contract import Case, joined


def loops():
    """Three strokes in tablet units, with more events than the pen's counter holds."""
    stroke = np.repeat([0, 1, 2], 110)
    time_s = np.arange(330) / 100 + 0.3 * stroke
    position = np.column_stack([2000 * time_s + 400 * np.cos(9 * time_s), 900 * np.sin(9 * time_s) + 100 * time_s])
    return PenTrace(time_s + 5, position, 600 + 300 * np.sin(4 * time_s), stroke)


def check(sent, samples, *, timed=True):
    trace = joined(samples)
    mm_per_unit = 90 / np.ptp(sent.position[:, 0])
    expected_mm = (sent.position - sent.position[0]) * mm_per_unit
    np.testing.assert_allclose(trace.position - trace.position[0], expected_mm, atol=0.03)
    np.testing.assert_allclose(trace.pressure, 0.9 * sent.pressure / sent.pressure.max(), atol=0.001)
    np.testing.assert_array_equal(np.diff(trace.stroke) > 0, np.diff(sent.stroke) > 0)
    known = (np.diff(sent.stroke) == 0) | timed  # without stamps, only the steps inside a stroke are known
    np.testing.assert_allclose(np.diff(trace.time_s)[known], np.diff(sent.time_s)[known], atol=0.0011)


CASE = Case(loops, check, lambda trace: len(trace.time_s) > 0, packets_to_drop=7)
