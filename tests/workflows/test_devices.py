import numpy as np
import pytest

from biostation import InputError, Station
from biostation.drivers import make_driver
from biostation.edge.station.origin import meets_simulator
from biostation.edge.vault import Vault
from biostation.simulators import SIMULATORS
from biostation.simulators.recordings import Recorder
from biostation.workflows.devices import opened, reserved, setup_of
from biostation.workflows.home_desk import HomeDesk
from biostation.workflows.rig import ServiceDesk
from tests.drivers.contract import joined, read_until

CHECKED = {"id_checked": True, "consent": True}
PEN = '[devices.pen]\ndriver = "neo-pen"\nsimulator = { speed = inf }\n'
HIP = '[devices.hip]\ndriver = "mr100"\nport = "/dev/its-real-port"\nlabel = "A1"\n'


def home_with(tmp_path, config):
    (folder := tmp_path / "home").mkdir(exist_ok=True)
    (folder / "station.toml").write_text(config)
    return folder


def test_simulated_devices_come_with_a_person_who_never_repeats_a_sample(tmp_path):
    home = home_with(tmp_path, PEN + HIP + "simulator = { speed = inf }")
    with Station(home) as station:
        station.enrol("ada", **CHECKED)
    for _ in range(2):
        with Station(home) as station:
            decision = station.verify("ada")
        assert decision.accepted and {result.origin for result in decision.traits} == {"simulated"}


@pytest.mark.parametrize("desk", [HomeDesk, ServiceDesk])
def test_each_device_of_a_mix_has_its_own_origin(tmp_path, desk):
    with SIMULATORS["r503"]() as undeclared:
        finger = f'[devices.finger]\ndriver = "r503"\nport = "{undeclared.settings["port"]}"\n'
        desk = desk(home_with(tmp_path, PEN + HIP + finger))
        assert [desk.origin_of(name) for name in desk.drivers] == ["simulated", "live", "simulated"]
    assert desk.origin_of("finger") == "simulated"


@pytest.mark.parametrize("name", ["neo-pen", "microphone", "colour-camera", "gazepoint", "palmsecure", "xg-vein"])
def test_a_simulator_is_found_out_on_any_link(name):
    with SIMULATORS[name]() as simulator, make_driver(name, simulator.settings) as driver:
        assert meets_simulator(driver)


def test_a_live_home_does_not_verify_with_a_simulator(tmp_path):
    home = home_with(tmp_path, PEN)
    Vault.create(home / "vault", live=True).close()
    with Station(home) as station, pytest.raises(InputError, match="live home"):
        station.enrol("ada", **CHECKED)
        station.verify("ada")


def test_an_opened_device_has_its_faults_and_not_the_real_sensor_s_serial(tmp_path):
    home = home_with(tmp_path, HIP + "simulator = { faults = [{ fault = 'bias', size = 0.5 }] }")
    with opened(home, "hip", "a test") as device:
        motion = joined([chunk.sample for chunk in read_until(device.driver, len)])
        assert (device.origin, device.driver.serial_number) == ("simulated", "simulated-A1")
    np.testing.assert_allclose(motion.acceleration_g.mean(axis=0), [0.5, 0.5, 1.5], atol=0.02)


def test_a_recording_stands_in_for_its_device(tmp_path):
    home = home_with(tmp_path, HIP + "simulator = { seed = 3 }")
    with reserved(home, "hip", "a test") as device, Recorder(home / "hip.mcap", {"hip": ("mr100", device.driver)}):
        device.driver.open()
        first = read_until(device.driver, lambda chunks: len(chunks) >= 3)[0].sample
    home_with(tmp_path, HIP + "simulator = { recording = 'hip.mcap', speed = inf }")
    with opened(home, "hip", "a test") as device:
        assert (device.origin, device.simulator) == ("simulated", None)
        np.testing.assert_array_equal(read_until(device.driver, len)[0].sample.acceleration_g, first.acceleration_g)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("speed = 0", "speed"),
        ("speed = nan", "speed"),
        ("faults = [{ fault = 'wrap' }]", "devices.pen: .* cannot show the fault wrap"),
        ("flaws = { colour = 1 }", "devices.pen: .*colour: unknown key"),
        ("recording = 'none.mcap'", "none.mcap"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, table, words):
    with pytest.raises(InputError, match=words):
        setup_of(home_with(tmp_path, f'[devices.pen]\ndriver = "neo-pen"\nsimulator = {{ {table} }}'), "pen")
