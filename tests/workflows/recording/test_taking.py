import pytest

from biostation.core.errors import DeviceError, InputError
from biostation.simulators.recordings import Recording
from biostation.workflows.recording.regression import replay_all
from biostation.workflows.recording.taking import record


@pytest.fixture
def home(tmp_path):
    (tmp_path / "station.toml").write_text(
        f'[devices.hip]\ndriver = "mr100"\n[devices.hip.simulator]\n'
        f'[devices.finger]\ndriver = "r503"\nport = "{tmp_path}/unplugged"\n'
    )
    return tmp_path


def test_a_missing_device_is_recorded_as_a_fault_and_the_others_go_on(home):
    path, notices = home / "a.mcap", []
    record(home, path, stopped=lambda: Recording(path).tally("hip").readings > 10, notice=notices.append)
    recording = Recording(path)
    assert recording.complete and recording.encrypted and recording.tally("hip").gaps == 0
    assert "no serial device" in recording.tally("finger").faults[0] and "no serial device" in notices[0]
    assert replay_all([path]).changes == []


def test_when_no_device_opens_the_fault_is_raised(home):
    with pytest.raises(DeviceError, match="no serial device"):
        record(home, home / "a.mcap", ["finger"])
    assert Recording(home / "a.mcap").tally("finger").faults


@pytest.mark.parametrize("options", [{"seconds": 0}, {"seconds": float("nan")}, {"devices": ["nobody"]}])
def test_bad_usage_leaves_no_file(home, options):
    with pytest.raises(InputError):
        record(home, home / "a.mcap", **options)
    assert not (home / "a.mcap").exists()
