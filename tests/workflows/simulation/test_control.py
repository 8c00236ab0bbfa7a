import json
import math
import subprocess
import sys

import numpy as np
import pytest

from biostation import DeviceError, FaultScript, InputError, Simulation, Station, simulating
from biostation.core.samples import DepthImage, Image, Motion, PenTrace, UnitAnswer
from biostation.drivers import Chunk
from biostation.edge.station.attendant import Request
from biostation.edge.vault import Vault
from biostation.simulators.recordings import Recorder
from biostation.simulators.recordings.entries import Entry
from biostation.simulators.recordings.writing import new_header, write_recording
from biostation.simulators.stage import Stage
from biostation.workflows.devices import configured, opened, reserved
from biostation.workflows.simulation.people import next_sample, sample_for
from tests.drivers.contract import play, read_until
from tests.drivers.motions import is_moving, swinging
from tests.people import enrolment_of, save
from tests.running_station import wait_for

CHECKED = {"id_checked": True, "consent": True}
COMMAND = [sys.executable, "-c", "from biostation.cli import main; main()", "simulate"]
DESK = ["neo-pen", "mr100"]
WALK = Request("gait", "mr100", "Walk.")


def statuses(decision):
    return {result.trait: result.status for result in decision.traits}


def test_the_command_serves_a_station_in_another_process_until_it_is_killed(tmp_path):
    home = ["--home", str(tmp_path / "home"), "--json"]

    def steer(*words):
        return json.loads(subprocess.run([*COMMAND, *words, *home], capture_output=True, check=True).stdout)

    wishes = ["--device", "neo-pen", "--device", "mr100", "--speed", "inf"]
    with subprocess.Popen([*COMMAND, *wishes, *home], stdout=subprocess.PIPE) as serving:
        try:
            assert list(json.loads(serving.stdout.readline())["devices"]) == DESK
            with Station(tmp_path / "home") as station:
                station.enrol("ada", **CHECKED)
                assert station.verify("ada").accepted
                assert steer("present", "2")["person"] == 2
                assert not station.verify("ada").accepted
                assert steer("fault", "mr100", "unplug")["devices"]["mr100"]["faults"] == ["unplug"]
                assert statuses(station.verify("ada")) == {"signature": "scored", "gait": "device_fault"}
                serving.kill()
                wait_for(lambda: not configured(tmp_path / "home"))
                assert set(statuses(station.verify("ada")).values()) == {"device_fault"}
        finally:
            serving.kill()


def test_a_script_unplugs_a_device_and_plugs_it_in_again(tmp_path):
    with simulating(tmp_path / "home", ["mr100"]) as simulation, opened(simulation.home, "mr100", "a test") as device:
        simulation.run(FaultScript().add("mr100", "unplug", at_s=0.1).add("mr100", "drop", at_s=1000))
        with pytest.raises(DeviceError):
            read_until(device.driver, lambda _: False)
        assert simulation.status().devices["mr100"].to_come == 1
        simulation.restore()
        device.setup.follow()
        device.driver.open()
        assert read_until(device.driver, len)


def test_a_person_can_perform_unasked_and_leaves_no_sample_behind(tmp_path):
    with simulating(tmp_path / "home", DESK, speed=math.inf) as simulation:
        with opened(simulation.home, "mr100", "a test") as device:
            simulation.perform()
            assert read_until(device.driver, lambda chunks: any(is_moving(chunk.sample) for chunk in chunks))
        assert list(simulation.home.rglob("*.cue*"))  # nobody opened the pen
    assert not list(simulation.home.rglob("*.cue*"))


def test_the_seed_decides_what_is_given(tmp_path):
    def first_walk(home, seed):
        with simulating(tmp_path / home, ["mr100"], seed=seed):
            return next_sample(Stage(tmp_path / home), Motion, WALK).acceleration_g[:100]

    assert np.array_equal(first_walk("a", 5), walk := first_walk("b", 5))
    assert not np.array_equal(first_walk("c", 6), walk) and not np.array_equal(first_walk("a", 5), walk)


@pytest.mark.parametrize("loop", [False, True])
def test_a_data_folder_s_person_runs_out_unless_looped(tmp_path, loop):
    walks = enrolment_of(0, ["gait"])["gait"][:2]
    for number, walk in enumerate(walks):
        save(walk, tmp_path / "data" / "gait" / "p1" / f"walk{number}")
    with simulating(tmp_path / "home", DESK, source=tmp_path / "data", loop=loop) as simulation:
        given = [next_sample(Stage(simulation.home), Motion, WALK) for _ in range(3)]
        assert next_sample(Stage(simulation.home), PenTrace, Request("signature", "neo-pen", "Sign.")) is None
        for nobody in (0, 2):
            with pytest.raises(InputError, match="from 1 to 1"):
                simulation.present(nobody)
    np.testing.assert_allclose(given[1].acceleration_g, walks[1].acceleration_g, atol=1e-4)
    assert np.array_equal(given[2].acceleration_g, given[0].acceleration_g) if loop else given[2] is None


def test_a_recording_is_served_through_a_simulator_or_exactly(tmp_path):
    path = tmp_path / "new folder" / "swing.mcap"
    with (
        simulating(tmp_path / "bench", ["mr100"], speed=math.inf),
        reserved(tmp_path / "bench", "mr100", "a test") as device,
        Recorder(path, {"mr100": ("mr100", device.driver)}),
    ):
        device.driver.open()
        play(device.simulator, device.driver, swinging())
    with simulating(home := tmp_path / "home", source=path):
        assert is_moving(next_sample(Stage(home), Motion, WALK))
        assert is_moving(next_sample(Stage(home), Motion, Request("gait", "named otherwise", "Walk.")))
    with (
        simulating(home, source=path, exact=True, speed=math.inf) as simulation,
        opened(home, "mr100", "a test") as device,
    ):
        assert read_until(device.driver, lambda chunks: any(is_moving(chunk.sample) for chunk in chunks))
        with pytest.raises(InputError, match="exact replay"):
            simulation.inject("mr100", "drop")


def recorded(path, driver, trait, samples):
    header = new_header({driver: {"driver": driver, "trait": trait, "settings": {}}})
    entries = [Entry(header.began_s + n, driver, Chunk(sample, np.array([n]))) for n, sample in enumerate(samples)]
    write_recording(path, header, entries, encrypt=False)
    return path


def test_a_recorded_touch_of_the_vein_unit_is_a_finger_with_veins(tmp_path):
    path = recorded(tmp_path / "touch.mcap", "xg-vein", "vein", [UnitAnswer("desk", 0, matched=False)])
    with simulating(home := tmp_path / "home", source=path):
        assert next_sample(Stage(home), UnitAnswer, Request("vein", "xg-vein", "Touch.")).matched


def test_a_recorded_reader_gives_its_touches_in_turn(tmp_path):
    touches = [sample_for(Image, "fingerprint", number=number) for number in range(2)]
    path = recorded(tmp_path / "touches.mcap", "r503", "fingerprint", touches)
    with simulating(home := tmp_path / "home", source=path):
        *given, after = (next_sample(Stage(home), Image, Request("fingerprint", "r503", "Touch.")) for _ in range(3))
    assert [each.pixels.tobytes() for each in given] == [each.pixels.tobytes() for each in touches]
    assert after is None


def test_a_recorded_camera_gives_the_person_and_not_the_empty_desk(tmp_path):
    face = sample_for(Image, "face")
    frames = [Image(np.full_like(face.pixels, 120))] * 30
    frames[3:6] = [face] * 3
    path = recorded(tmp_path / "visit.mcap", "colour-camera", "face", frames)
    with simulating(home := tmp_path / "home", source=path):
        assert np.array_equal(next_sample(Stage(home), Image, Request("face", "camera", "Look.")).pixels, face.pixels)


def test_real_devices_stay_real_and_station_toml_stays_as_it_is(tmp_path):
    config = (
        '[devices.hip]\ndriver = "mr100"\nport = "/dev/hip"\n[devices.finger]\ndriver = "r503"\nport = "/dev/finger"\n'
    )
    (home := tmp_path / "home").mkdir()
    (home / "station.toml").write_text(config)
    with simulating(home, ["hip"]) as simulation:
        assert list(simulation.devices) == ["hip"]
        with pytest.raises(InputError, match="finger is a real device"):
            simulation.run(FaultScript().add("hip", "stall").add("finger", "stall"))
        assert not simulation.status().devices["hip"].faults
        with pytest.raises(DeviceError, match="already runs"), simulating(home):
            pass
    assert (home / "station.toml").read_text() == config and not configured(home)["hip"].simulator
    with pytest.raises(InputError, match="No simulation runs"):
        Simulation(home).present(1)


def test_a_live_home_takes_no_simulation(tmp_path):
    Vault.create(tmp_path / "live" / "vault", live=True).close()
    with pytest.raises(InputError, match="live home"), simulating(tmp_path / "live"):
        pass


@pytest.mark.parametrize("person", ["ada", 1.5])
def test_a_person_is_a_whole_number(tmp_path, person):
    with simulating(tmp_path, ["mr100"]) as simulation:
        with pytest.raises(InputError, match="no person"):
            simulation.present(person)
        assert simulation.status().person == 1


def test_a_loan_that_runs_out_says_so(tmp_path):
    with (
        simulating(tmp_path, ["mr100"]),
        pytest.raises(DeviceError, match="loan of mr100 has expired"),
        reserved(tmp_path, "mr100", "a test", for_s=2) as device,
    ):
        device.driver.open()
        read_until(device.driver, lambda _: False)


def test_a_depth_image_is_played_with_its_lens(tmp_path):
    pytest.importorskip("pyrealsense2")
    wall = DepthImage(np.full((120, 160), 777, np.float32), 365.0, (80.0, 60.0))
    with simulating(tmp_path, ["realsense"]) as simulation, opened(tmp_path, "realsense", "a test") as device:
        simulation.play("realsense", wall)
        read = read_until(device.driver, lambda chunks: chunks and abs(chunks[-1].sample.depth_mm[240, 320] - 777) < 20)
    assert read[-1].sample.depth_mm[240, 320] == pytest.approx(777, abs=20)
