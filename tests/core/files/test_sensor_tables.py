import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import InputError
from biostation.core.files.sensor_tables import read_gaze, read_motion, read_signature

TIMES = np.arange(6) / 50
IN_G = np.array([[1, 0.25, -0.125], [0.875, 0.5, 0.0625], [1.125, -0.25, 0.5]] * 2)
WALK = "t_s,ax_g,ay_g,az_g\n0.00,1,0,0\n0.02,1.1,0,0\n0.04,0.9,0,0.1\n"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "sample.csv"

    def saved(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return saved


@given(
    separator=st.sampled_from([",", ", ", ";", "\t", "|"]),
    time=st.sampled_from([("t_s", 1), ("Time (ms)", 1e3), ("TIMESTAMP", 1e9), ("time", 1e3), ("t [µs]", 1e6)]),
    axes=st.sampled_from([("a{}_g", 1), ("Acc {} [m/s²]", 9.80665), ("{}", 9.80665), ("Accel{}", 1e3), ("gF{}", 1)]),
    title=st.sampled_from(["", "\ufeff", "Walk 3, by the door\n\n", "sep=;\n", "# made by a logger\n# "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    decimal_comma=st.booleans(),
    order=st.permutations(range(5)),
)
def test_every_spelling_of_a_walk_gives_the_same_walk(
    saved, separator, time, axes, title, line_end, decimal_comma, order
):
    rows = [[time[0], *(axes[0].format(axis) for axis in "xyz"), "note"]]
    for moment, reading in zip(TIMES * time[1], IN_G * axes[1], strict=True):
        cells = [f"{value:.6f}" for value in (moment, *reading)]
        rows.append([*(f'"{cell.replace(".", ",")}"' if decimal_comma else cell for cell in cells), "ok"])
    walk = read_motion(saved(title + line_end.join(separator.join(row[i] for i in order) for row in rows)))
    assert walk.time_s == pytest.approx(TIMES)
    assert walk.acceleration_g == pytest.approx(IN_G, abs=1e-6)


def test_units_in_a_row_of_their_own_and_spaces_between_thousands(saved):
    walk = read_motion(saved("time;x;y;z\n[ms];mg;mg;mg\n0;1\xa0000,0;0;0\n20;1\xa0250,5;0;0"))
    assert (walk.time_s[1], walk.acceleration_g[1, 0]) == pytest.approx((0.02, 1.2505))
    with pytest.raises(InputError, match="unit of 't_s' is not clear"):
        read_motion(saved(WALK.replace("\n", "\nms,g,g,g\n", 1)))


def test_of_two_times_the_finer_is_used(saved):
    text = "time,seconds_elapsed,z,y,x\n10:00:00,0.10,0,0,1\n10:00:00,0.12,0,0,1\n10:00:00,0.14,0,0,1"
    assert read_motion(saved(text)).time_s == pytest.approx([0, 0.02, 0.04])


def test_gaze_in_fractions_of_the_screen_is_queried(saved):
    with pytest.raises(InputError, match="fractions"):
        read_gaze(saved("t,x,y\n0,0.5,0.4\n0.02,0.6,0.4"))


def test_clock_times_across_midnight(saved):
    text = "time;x;y;z\n31.12.2026 23:59:59,980;1;0;0\n01.01.2027 00:00:00,000;1;0;0\n01.01.2027 00:00:00,020;1;0;0"
    assert read_motion(saved(text)).time_s == pytest.approx([0, 0.02, 0.04])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("1,2,3,4\n5,6,7,8\n", "no header line.*t_s, ax_g, ay_g, az_g"),
        ("t_s,ax_g,ay_g,az_g\n", "no rows"),
        (WALK + "0.06,1.0", "line 5.*cut off"),
        (WALK.replace("1.1", "NaN"), "line 3: ax_g is NaN"),
        (WALK.replace("1.1", ""), "line 3: ax_g is empty"),
        (WALK.replace("1.1", "high"), "line 3: ax_g is 'high'"),
        (WALK.replace("ax_g", "ax (furlongs)"), "unit of 'ax \\(furlongs\\)'"),
        (WALK.replace("_g", "_ms2"), "not gravity"),
        (WALK.replace("t_s", "t_ms"), "5e\\+04 samples a second"),
        ("t,ax,x,y,z\n0,0,1,0,0\n1,1,1,0,0", "'ax' and 'x'"),
        ("t,x,y,z\n30,1,0,0\n20,1,0,0\n10,1,0,0", "does not run forward"),
        ("t;x;y;z\n0;1,024;0;0\n10;998;0;0", "decimals or thousands"),
    ],
)
def test_a_bad_table_names_the_file_and_the_cause(saved, text, message):
    with pytest.raises(InputError, match=f"sample.csv.*{message}"):
        read_motion(saved(text))


def test_other_encodings_are_named(saved):
    with pytest.raises(InputError, match="not UTF-8"):
        read_motion(saved(WALK, "utf-16"))


SVC2004 = (
    "4\r\n10 20 5000 0 900 500 300\r\n11 21 5010 1 900 500 310\r\n40 20 5300 0 900 500 5\r\n41 22 5300 1 900 500 9\r\n"
)


def test_svc2004s_own_format(saved):
    trace = read_signature(saved(SVC2004))
    assert trace.position.tolist() == [[10, 20], [11, 21], [40, 20], [41, 22]]
    assert trace.pressure.tolist() == [300, 310, 5, 9]
    assert np.diff(trace.stroke).tolist() == [0, 1, 0]
    assert trace.time_s[:3] == pytest.approx([0, 0.01, 0.3])
    assert trace.time_s[3] > trace.time_s[2]


def test_svc2004_without_pressure(saved):
    trace = read_signature(saved("3\n10 20 0 0\n11 21 10 1\n12 22 20 1\n"))
    assert (trace.pressure, len(trace.time_s)) == (None, 3)


def test_svc2004_cut_off_at_a_line_end(saved):
    with pytest.raises(InputError, match="announces 5 points and holds 4"):
        read_signature(saved("5" + SVC2004[1:]))


@pytest.mark.parametrize("column", ["Pressure", "pen down"])
def test_points_in_the_air_become_a_pen_lift(saved, column):
    trace = read_signature(saved(f"t,X,Y,{column}\n0,1,1,1\n10,2,1,1\n20,3,1,0\n30,4,1,0\n40,5,1,1\n50,6,1,1"))
    assert trace.position[:, 0].tolist() == [1, 2, 5, 6]
    assert np.diff(trace.stroke).tolist() == [0, 1, 0]


def test_a_motion_pens_table(saved):
    motion = read_signature(saved("t_ms ax ay az gx_rad_s gy_rad_s gz_rad_s\n0  0 0 1  1 0 0\n10  0 0 1  0 0 0"))
    assert motion.rotation_dps[0] == pytest.approx([57.29578, 0, 0])


def test_lost_gaze_samples_become_gaps(saved):
    gaze = read_gaze(saved("t_s,x_px,y_px\n0,5,6\n0.02,0,0\n0.04,NaN,NaN\n0.06,,\n0.08,7,8"))
    assert (gaze.time_s.tolist(), gaze.position_px.tolist()) == ([0, 0.08], [[5, 6], [7, 8]])


@pytest.mark.parametrize("reader", [read_motion, read_signature, read_gaze])
@given(start=st.integers(0, len(WALK)), length=st.integers(0, 8), junk=st.text(',;"\n\0:.-e019 #', max_size=8))
def test_a_damaged_table_is_read_soundly_or_refused(saved, reader, start, length, junk):
    text = WALK.replace("t_s,ax_g,ay_g,az_g", "t,x,y,z")
    with contextlib.suppress(InputError):
        assert (np.diff(reader(saved(text[:start] + junk + text[start + length :])).time_s) > 0).all()
