import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.drivers import make_driver
from biostation.drivers.mr100.rows import RowLayout
from biostation.drivers.mr100.stream import RowStream
from biostation.simulators.mr100 import Mr100Simulator
from tests.drivers.contract import joined, read_until


def rows(stamps):
    return b"\n" + b"".join(b"%d,0,0,340\r\n" % stamp for stamp in stamps)


def test_the_layout_is_configured():
    layout = RowLayout(columns=("skip", "z", "y", "x", "time"), time_unit="s", counts_per_g=100, zero_count=2048)
    (chunk,) = RowStream(layout).feed(b"\nA; 2148; 2048; 1998; 7,25\n", 1)
    assert (chunk.sample.time_s.tolist(), chunk.sample.acceleration_g.tolist()) == ([7.25], [[-0.5, 0, 1]])


def test_the_cut_off_first_row_and_a_modems_probe_are_passed_over():
    (chunk,) = RowStream(RowLayout()).feed(b"90,0,0,340\r\n1000,0,0,340\r\nAT\r1010,0,0,340\r\n1020,0", 1)
    assert chunk.sample.time_s.tolist() == [1, 1.01]


@pytest.mark.parametrize(
    ("stamps", "lost"),
    [
        ([0, 6, 22, 30, 47], 0),
        ([0, 10, 60, 70], 4),
        ([0, 10, 10, 5, 30], 0),
        ([2**32 - 20, 2**32 - 10, 0, 10], 0),
        ([500_000, 500_010, 0, 10], 0),
    ],
    ids=["uneven", "gap", "repeated and backward", "wrap", "restart"],
)
def test_stamps_are_repaired_and_gaps_counted(stamps, lost):
    (chunk,) = RowStream(RowLayout()).feed(rows(stamps), 1)
    steps = np.diff(chunk.sample.time_s)
    assert (steps > 0).all() and steps.max() < 0.06 and chunk.lost == lost


@pytest.mark.parametrize(
    ("intervals", "lost"), [([10] * 9 + [20], 20), ([6, 14, 3, 20, 7], 0), ([20], 0)], ids=["even", "uneven", "slow"]
)
def test_single_lost_rows_are_counted_only_where_the_beat_is_even(intervals, lost):
    (chunk,) = RowStream(RowLayout()).feed(rows(np.cumsum(np.resize(intervals, 200))), 1)
    assert chunk.lost == lost


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"counts_per_g": 170}, "2 g while still"),
        ({"zero_count": 2048}, "while still"),
        ({"time_unit": "s"}, "rows a second"),
        ({"time_unit": "us"}, "rows a second"),
        ({"columns": ["skip", "time", "x", "y", "z"]}, "does not send rows"),
    ],
)
def test_wrong_settings_are_named(wrong, complaint):
    with pytest.raises(DeviceError, match=complaint) as raised:
        RowStream(make_driver("mr100", wrong).settings).feed(rows(range(0, 2000, 10)), 1)
    assert raised.value.fault is Fault.PROTOCOL


def test_wrong_settings_reach_the_reader():
    with (
        Mr100Simulator() as simulator,
        make_driver("mr100", {**simulator.settings, "counts_per_g": 1000}) as driver,
        pytest.raises(DeviceError, match=r"0\.34 g while still"),
    ):
        read_until(driver, lambda _: False)


def test_columns_and_port_are_required():
    with pytest.raises(InputError, match="each of time, x, y and z once"):
        make_driver("mr100", {"columns": ["time", "x", "x", "z"]})
    with pytest.raises(InputError, match="no port"):
        make_driver("mr100", {}).open()


@given(st.integers(1, 40), st.binary(max_size=200))
def test_rows_survive_any_cut_and_any_noise_before_them(size, noise):
    data, stream = noise + rows(range(0, 300, 10)), RowStream(RowLayout())
    chunks = [chunk for at in range(0, len(data), size) for chunk in stream.feed(data[at : at + size], at)]
    np.testing.assert_allclose(joined([chunk.sample for chunk in chunks]).time_s, np.arange(30) / 100)
