import io
import json

import cv2
import numpy as np
import pytest
import soundfile

from biostation.calibration.sensors import gaze, microphone
from biostation.calibration.sensors.procedure import Step
from biostation.cli.commands.calibrate import engineer
from biostation.simulators import props
from biostation.simulators.people.voice import voice

RANDOM = np.random.default_rng(0)


@pytest.fixture
def station(tmp_path):
    def write(**devices):
        (tmp_path / "home").mkdir(exist_ok=True)
        tables = (
            f'[devices.{name}]\ndriver = "{driver}"\nsimulator = {{ {table} }}\n'
            for name, (driver, table) in devices.items()
        )
        (tmp_path / "home" / "station.toml").write_text("".join(tables))

    return write


def states(cli):
    return [(entry["version"], entry["state"]) for entry in cli("calibrate", "history", "--json").json]


def figure(run, name):
    return next(check["value"] for check in run.json["calibrations"][0]["checks"] if check["name"] == name)


def test_the_history_names_the_device_that_a_unit_is_now(cli, station):
    station(pen=("neo-pen", 'serial = "A1"'))
    cli("calibrate", "pen")
    station(**{"desk-pen": ("neo-pen", 'serial = "A1"')})
    assert cli("calibrate", "history").out.splitlines()[1].startswith("desk-pen  neo-pen  A1")
    station(pen=("neo-pen", 'serial = "B2"'))
    assert cli("calibrate", "history", "--json").json[0]["device"] is None


def test_a_sensors_life(cli, station):
    station(pen=("neo-pen", "flaws.pressure_range = [0.05, 0.9]"), finger=("r503", ""))
    assert "Version 1 is in use" in cli("calibrate", "all").out

    station(pen=("neo-pen", "flaws.pressure_range = [0.15, 0.9]"))
    assert "DRIFT" in cli("calibrate", "pen", "--dry-run").out
    assert states(cli) == [(1, "in use")]
    assert cli("calibrate", "pen", "--device", "pen").status == 0

    station(pen=("neo-pen", "flaws.pressure_range = [0.5, 0.9]"))
    failed = cli("calibrate", "pen")
    assert (failed.status, "Version 2 stays in use" in failed.out) == (1, True)
    assert cli("calibrate", "rollback", "pen", "--json").json["version"] == 1
    assert states(cli) == [(1, "in use"), (2, "passed"), (3, "failed")]


def test_a_broken_device_does_not_stop_the_others(cli, station):
    station(hip=("mr100", 'faults = [{ fault = "unplug" }]'), pen=("neo-pen", ""))
    run = cli("calibrate", "all", "--json")
    assert run.status == 3
    assert [(each["device"], each["applied"]) for each in run.json["calibrations"]] == [("hip", False), ("pen", True)]


def test_a_lens_in_use_is_exported(cli, station, tmp_path):
    station(palm=("infrared-camera", "flaws.lens_distortion = -0.1"), face=("colour-camera", ""))
    assert cli("calibrate", "camera", "--device", "palm", "--second", "face").status == 0
    assert cli("calibrate", "export", "palm", tmp_path / "lens.json", "--kind", "camera").status == 0
    exported = json.loads((tmp_path / "lens.json").read_text())
    assert (exported["D1"]["data"][0], exported["D2"]["data"][0]) == pytest.approx((-0.1, 0), abs=0.01)


def test_depth_from_files(cli, tmp_path):
    for mm in (400, 700, 1000):
        cv2.imwrite(tmp_path / f"{mm}mm.png", (props.wall(mm, RANDOM).depth_mm * 1.03).round().astype(np.uint16))
    files = [word for path in tmp_path.glob("*.png") for word in ("--from", path)]
    assert figure(cli("calibrate", "depth", *files, "--json"), "scale") == pytest.approx(1 / 1.03, abs=1e-3)


def test_a_microphone_from_files_with_the_tone_that_it_writes(cli, tmp_path):
    assert cli("calibrate", "target", "microphone", tmp_path / "played.wav").status == 0
    played, rate_hz = soundfile.read(tmp_path / "played.wav", frames=200_000)
    soundfile.write(tmp_path / "heard.wav", played / 10, round(rate_hz * 1.005))
    for name, sound in (("quiet", props.quiet_room(RANDOM)), ("Speech", voice(0, 0))):
        soundfile.write(tmp_path / f"{name}.wav", sound.waveform, sound.rate_hz)
    files = ("--from", tmp_path / "quiet.wav", "--from", tmp_path / "Speech.wav")
    run = cli("calibrate", "microphone", *files, "--from", f"tone={tmp_path / 'heard.wav'}", "--json")
    assert figure(run, "clock error") == pytest.approx(-4975, abs=10)
    assert figure(run, "gain") == pytest.approx(74 - microphone.FULL_SCALE_DB_SPL + 29.03, abs=0.05)
    assert "tone=FILE" in cli("calibrate", "microphone", *files).err


def test_gaze_from_a_table(cli, tmp_path):
    trace = props.followed(gaze.DOTS, gaze.DOT_S, RANDOM)
    table = np.column_stack([trace.time_s, np.add(trace.position_px, (82, 0))])
    np.savetxt(tmp_path / "dots.csv", table, "%.3f", ",", header="t_s,x_px,y_px")
    run = cli("calibrate", "gaze", "--from", tmp_path / "dots.csv", "--json")
    assert figure(run, "error before") == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("t_s,ax_g,ay_g,az_g,gx,gy,gz", "gyroscope's unit is missing"),
        ("t_s,ax_g,ay_g,az_g,one,two,three", "the file has none"),
        ("t_s,ax_raw,ay_raw,az_raw,gx_raw,gy_raw,gz_raw", "raw counts cannot correct"),
    ],
)
def test_a_table_that_cannot_correct_the_whole_stream_is_not_applied(header, cause, cli, station, tmp_path):
    station(pen=("metawear-pen", ""))
    table = np.column_stack(list(vars(props.on_six_sides(RANDOM)).values()))
    np.savetxt(tmp_path / "session.csv", table, "%.4f", ",", header=header)
    assert cause in cli("calibrate", "imu", "--device", "pen", "--from", tmp_path / "session.csv").err
    assert states(cli) == []


def test_pictures_of_another_size_are_not_applied(cli, station, tmp_path):
    station(palm=("palmsecure", ""))
    for number in range(2):
        cv2.imwrite(tmp_path / f"{number}.png", props.white_card(RANDOM).pixels[:240, :320])
    assert cli("calibrate", "vein", "--from", tmp_path).status == 0
    assert "the device gives 640 x 480" in cli("calibrate", "vein", "--from", tmp_path, "--device", "palm").err
    assert states(cli) == []


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("gaze", "no device that takes a calibration of kind gaze"),
        ("imu --device pen", "takes no calibration of kind imu"),
        ("pen --device nib", "no device called 'nib'"),
        ("imu --from missing.csv", "missing.csv"),
        ("imu --from .", "Give one file"),
        ("target camera board.png", "ends in .pdf"),
        ("depth --from wall.png", "its distance is not given"),
        ("camera --corners nine", "not two whole numbers"),
        ("camera --square-mm nan", "no board of"),
        ("camera --export lens.yml", "for one device"),
        ("microphone --level-db 130", "of no use"),
        ("rollback pen", "no pen calibration in use"),
        ("export pen pen.json", "no pen calibration in use"),
    ],
)
def test_bad_usage_names_its_cause(command, cause, cli, station):
    station(pen=("neo-pen", ""))
    run = cli("calibrate", *command.split())
    assert (run.status, cause in run.err) == (2, True), run.err


def test_the_guide_waits_for_enter_or_else_for_a_while(monkeypatch, capsys):
    slept = []
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    monkeypatch.setattr(engineer.time, "sleep", slept.append)
    guide = engineer.TerminalEngineer()
    guide.ask(Step("Hold it.", 1))
    assert not slept
    guide.ask(Step("Turn it.", 1))
    assert slept == [engineer.UNANSWERED_S]
    assert "Hold it. Press Enter" in capsys.readouterr().err
