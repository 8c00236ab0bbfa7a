import numpy as np
import pytest

from biostation.core.errors import InputError
from biostation.drivers import make_driver

ROWS = [(5000 + 10 * index, index % 7, -340, 20) for index in range(120)]


def lines(form, rows=ROWS):
    return "".join(form.format(*row) + "\n" for row in rows)


PLAIN = lines("{},{},{},{}")


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "walk.log").write_text(text)
        return make_driver("mr100", settings).read_log(tmp_path / "walk.log")

    return read


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "MR100 log, unit 7\n\n" + PLAIN + "\n,,,\n",
        "# downloaded today\ntick,ch1,ch2,ch3\n" + PLAIN,
        "Walk 3\nTime (ms);X;Y;Z\n" + lines("{},0;{};{};{}"),
        "z,y,x,time\n" + lines("{3},{2},{1},{0}"),
        "t_us,ax (counts),ay (counts),az (counts)\n" + lines("{}000,{},{},{}"),
        lines("  {}   {} {}  {}"),
        lines("{}\t{}\t{}\t{}\t\r"),
        lines('"{}","{}","{}","{}"'),
        "MR100\n" + lines("{},{},{},{}", ROWS[:60]) + "MR100\n" + lines("{},{},{},{}", ROWS[60:]),
        lines("{},{},{},{}", [((row[0] - 5500) % 2**32, *row[1:]) for row in ROWS]),
    ],
    ids=[
        "plain",
        "title",
        "unknown-header",
        "semicolons",
        "reordered",
        "unit",
        "spaces",
        "tabs",
        "quoted",
        "joined",
        "wrap",
    ],
)
def test_logs_as_people_save_them(read, text):
    motion = read(text)
    np.testing.assert_allclose(motion.time_s, np.arange(120) / 100, atol=1e-9)
    np.testing.assert_allclose(motion.acceleration_g, np.array(ROWS)[:, 1:] / 340)


def test_repeated_and_backward_stamps_are_repaired(read):
    motion = read(PLAIN.replace("5100,", "5090,").replace("5300,", "5200,"))
    np.testing.assert_allclose(motion.time_s, np.arange(120) / 100, atol=0.0051)
    assert (np.diff(motion.time_s) > 0).all()


@pytest.mark.parametrize(
    ("text", "settings", "complaint"),
    [
        (PLAIN.replace("5020,2", "5020,two"), {}, r"line 3: .*'two'"),
        (PLAIN.replace("5000,0", "nan,0"), {}, r"line 1: .*not a finite number"),
        ("Title\n" + PLAIN[:-8], {}, r"line 121: .*cells"),
        ("Dear diary\n", {}, "no line is a row of time, x, y, z"),
        ("", {}, "empty"),
        ("1,2,3,4\n", {}, "does not run forward"),
        (lines("{},{},{},{}", ROWS[::-1]), {}, "does not run forward"),
        (PLAIN, {"counts_per_g": 250}, r"1\.36 g while still"),
        (lines("{},{},{},{}", ROWS[:20]), {"counts_per_g": 34}, "not gravity"),
        (PLAIN, {"time_unit": "s"}, "rows a second"),
    ],
    ids=["word", "nan", "cut-off", "prose", "empty", "one-row", "newest-first", "scale", "short-scale", "unit"],
)
def test_a_bad_log_is_named(read, text, settings, complaint):
    with pytest.raises(InputError, match=rf"walk\.log.*{complaint}"):
        read(text, **settings)


def test_other_devices_keep_no_logs(tmp_path):
    with pytest.raises(InputError, match="keeps no logs"):
        make_driver("microphone", {}).read_log(tmp_path / "walk.log")
