import importlib
import math
import time

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.samples import UnitAnswer
from biostation.drivers import DRIVERS, Chunk, make_driver
from biostation.drivers.chunk import joined
from biostation.drivers.mr100.rows import RowLayout
from biostation.drivers.tap import Traffic
from biostation.simulators import SIMULATORS
from biostation.simulators.recordings import Recorder, Recording, ReplayingDriver, replay
from biostation.simulators.recordings.replaying import has_wire
from tests.drivers.contract import play, read_until
from tests.recordings import assert_same, record

CAMERAS = ("colour-camera", "infrared-camera", "realsense")


@pytest.mark.parametrize("name", DRIVERS.names())
def test_a_replay_gives_the_very_samples_that_the_station_read(name, tmp_path):
    read = record(tmp_path / "a.mcap", name)
    recording = Recording(tmp_path / "a.mcap")
    recorded, replayed = list(recording.chunks(name)), list(replay(recording, name))

    assert has_wire(recording, name) == (name not in CAMERAS)
    assert all(isinstance(event, Chunk) for event in replayed)
    assert_same(replayed, recorded)
    first_s, last_s = (np.concatenate([chunk.station_time_s for chunk in read])[[0, -1]]).tolist()
    kept = [
        part for chunk in replayed if len(chunk) and chunk.station_time_s[0] <= last_s if (part := chunk.since(first_s))
    ]
    assert_same(kept, read)


def test_a_mended_driver_reads_the_old_bytes_anew(tmp_path, monkeypatch):
    record(tmp_path / "a.mcap", "mr100")
    recording = Recording(tmp_path / "a.mcap")
    to_g = RowLayout.to_g
    monkeypatch.setattr(RowLayout, "to_g", lambda layout, counts: -to_g(layout, counts))
    replayed = joined([chunk.sample for chunk in replay(recording, "mr100")])
    assert np.array_equal(replayed.acceleration_g, -next(recording.samples("mr100")).acceleration_g)


def test_a_fault_is_replayed_and_so_is_the_opening_after_it(tmp_path):
    with SIMULATORS["witmotion-ble"]() as simulator:
        driver = make_driver("witmotion-ble", simulator.settings)
        with Recorder(tmp_path / "a.mcap", {"hip": ("witmotion-ble", driver)}):
            with driver:
                read_until(driver, len)
            with driver, pytest.raises(DeviceError):
                read_until(driver, len)
                simulator.unplug()
                read_until(driver, lambda _: False)
    recording = Recording(tmp_path / "a.mcap")
    *chunks, fault = replay(recording, "hip")
    assert fault.fault is Fault.ABSENT
    assert_same(chunks, list(recording.chunks("hip")))
    assert len(list(recording.samples("hip"))) == 2


@pytest.mark.parametrize("name", ["mr100", "metawear-pen", "r503", "palmsecure"])
def test_a_recording_that_begins_after_the_opening_still_replays(name, tmp_path):
    case = importlib.import_module(f"tests.drivers.cases.{name.replace('-', '_')}").CASE
    with SIMULATORS[name](speed=math.inf) as simulator, make_driver(name, simulator.settings) as driver:
        play(simulator, driver, case.recording())
        with Recorder(tmp_path / "a.mcap", {name: (name, driver)}):
            play(simulator, driver, sample := case.recording())
    recording = Recording(tmp_path / "a.mcap")
    assert recording.tally(name).gaps == 1
    case.check(sample, [chunk.sample for chunk in replay(recording, name)])


def test_a_slot_unit_is_asked_its_questions_again(tmp_path):
    with SIMULATORS["xg-vein"](speed=math.inf) as unit:
        driver = make_driver("xg-vein", unit.settings)
        with Recorder(tmp_path / "a.mcap", {"vein": ("xg-vein", driver)}), driver:
            for ask, finger in ((driver.enrol, 1), (driver.verify, 1), (driver.verify, 2)):
                ask(7, lambda finger=finger: unit.present(UnitAnswer("", finger, True)))
                unit.wait()
            driver.delete(7)
    answers = [chunk.sample for chunk in replay(Recording(tmp_path / "a.mcap"), "vein")]
    assert [answer.matched for answer in answers if answer.slot == 7] == [True, True, False]
    with pytest.raises(InputError, match="its own slots"):
        ReplayingDriver(tmp_path / "a.mcap", "vein")


def test_a_password_is_in_neither_the_traffic_nor_the_settings_and_the_pen_still_replays(tmp_path):
    with SIMULATORS["neo-pen"](speed=math.inf, password="sesame") as pen:
        driver = make_driver("neo-pen", {**pen.settings, "password": "sesame"})
        with Recorder(tmp_path / "a.mcap", {"pen": ("neo-pen", driver)}, encrypt=False), driver:
            read = play(pen, driver, importlib.import_module("tests.drivers.cases.neo_pen").CASE.recording())
    recording = Recording(tmp_path / "a.mcap")
    assert b"sesame" not in recording.path.read_bytes()
    assert sum(not traffic.packets for traffic in recording.events("pen", Traffic)) == 1
    assert_same(list(replay(recording, "pen")), read)


@pytest.mark.parametrize("speed", [math.inf, 200])
def test_a_looped_recording_serves_as_a_driver_whose_clocks_run_on(tmp_path, speed):
    record(tmp_path / "a.mcap", "mr100")
    once = next(Recording(tmp_path / "a.mcap").samples("mr100")).acceleration_g
    began_s = time.monotonic()
    with ReplayingDriver(tmp_path / "a.mcap", "mr100", speed, loop=True) as driver:
        chunks = read_until(driver, lambda chunks: sum(map(len, chunks)) >= 2 * len(once))
    played, station_s = joined([chunk.sample for chunk in chunks]), np.concatenate([c.station_time_s for c in chunks])
    assert np.array_equal(played.acceleration_g[: 2 * len(once)], np.vstack([once, once]))
    assert (np.diff(played.time_s) > 0).all() and (np.diff(station_s) >= 0).all()
    assert began_s <= station_s[0] and station_s[-1] <= time.monotonic()
