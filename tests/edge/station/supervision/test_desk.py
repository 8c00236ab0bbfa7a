import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from biostation.core.config import Device
from biostation.core.errors import DeviceError, Fault, InputError, TryAgain
from biostation.core.samples import UnitAnswer
from biostation.drivers.hosting.setup import Setup
from biostation.edge.station.supervision import SupervisedDesk, audience, condition, supervisor
from biostation.simulators.mr100 import Mr100Simulator
from biostation.workflows.devices import setup_of
from tests.drivers.contract import PATIENCE_S, read_until
from tests.workflows.rigs import becomes, eventually, ready_rig, restarts

FINGER = UnitAnswer("", slot=7, matched=True)


def process_of(desk, device):
    return desk._supervisors[device].process.system


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("device", [Device(driver="mr100", boud=9600), Device(driver="neo-pen"), Device(driver="hip")])
def test_bad_settings_name_their_device(device, tmp_path):
    with pytest.raises(InputError, match=r"devices\.left: "):
        setup_of(tmp_path, "left", device)


def test_two_devices_cannot_share_a_pen():
    pen = Setup("neo-pen", {"address": "C0:00:00:00:00:01"})
    with pytest.raises(InputError, match="left has the same address"):
        SupervisedDesk({"left": pen, "right": pen})


def test_it_serves_with_whichever_devices_work(tmp_path):
    with Mr100Simulator() as unit:
        hip, missing = Setup("mr100", unit.settings), Setup("r503", {"port": str(tmp_path / "port")})
        desk = SupervisedDesk({"hip": hip, "finger": missing})
        assert not desk.wait_until_settled(0)
        with pytest.raises(DeviceError, match="still starting"):
            desk.open("hip")
        with desk:
            assert desk.wait_until_settled(PATIENCE_S)
            health = desk.health()["finger"]
            assert (health.state, health.fault, health.trait) == ("faulty", Fault.ABSENT, "fingerprint")
            with pytest.raises(DeviceError, match="no serial device"):
                desk.open("finger")
            read_until(desk.open("hip"), len)
            assert eventually(lambda: desk.health()["hip"].rate_hz and desk.health()["hip"].sample_age_s is not None)
            process = process_of(desk, "hip")
            assert not any("llvmlite" in mapped.path for mapped in process.memory_maps())
    eventually(lambda: has_ended(process))
    with pytest.raises(DeviceError, match="has closed hip"):
        desk.open("hip")


def test_even_a_stopped_process_dies_with_a_killed_station(tmp_path):
    script = """
import sys
from tests.workflows.rigs import ready_rig
with ready_rig("mr100", "r503") as rig:
    rig.inject("mr100", "hang")
    print(flush=True)
    sys.stdin.read()
"""
    command, pipes = [sys.executable, "-c", script], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[4], env={"TMPDIR": str(tmp_path)}, **pipes) as station:
        assert station.stdout.readline()
        family = psutil.Process(station.pid).children(recursive=True)
        station.kill()
    assert len(family) == 3
    eventually(lambda: all(map(has_ended, family)))


@pytest.mark.parametrize("fault", ["kill", "hang", "unplug"])
def test_a_capture_that_meets_a_fault_gets_nothing_from_after_it(fault):
    with ready_rig("mr100") as rig, rig.using("mr100") as driver:
        first = process_of(rig, "mr100")
        driver.drop_stale()
        read_until(driver, len)
        rig.inject("mr100", fault)
        eventually(lambda: has_ended(first))
        rig.restore("mr100")
        restarts(rig, "mr100")
        for step in (lambda: driver.read(PATIENCE_S), driver.catch_up):
            with pytest.raises(DeviceError):
                step()
        driver.drop_stale()
        read_until(driver, len)


def test_the_devices_return_after_the_fork_server_dies():
    with ready_rig("mr100") as rig:
        rig._launcher.server.kill()
        restarts(rig, "mr100")


def test_a_process_that_has_tried_for_long_is_replaced(monkeypatch, tmp_path):
    monkeypatch.setattr(supervisor, "MOST_TRIES", 2)
    with SupervisedDesk({"hip": Setup("mr100", {"port": str(tmp_path / "port")})}) as desk:
        eventually(lambda: desk.health()["hip"].restarts)
        assert "no serial device" in desk.health()["hip"].cause


def test_an_outage_is_logged_once_however_often_the_device_flaps(caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(condition, "STABLE_S", float("inf"))
    with ready_rig("mr100") as rig:
        for count in (1, 2, 3):
            rig.inject("mr100", "kill")
            restarts(rig, "mr100", count)
        monkeypatch.setattr(condition, "STABLE_S", 0)
        eventually(lambda: "works again" in caplog.text)
    assert [message.split(":")[0] for message in caplog.messages] == ["mr100 is faulty", "mr100 works again"]


def test_a_sleeping_pen_is_no_fault_and_keeps_its_battery_level(caplog):
    with ready_rig("neo-pen") as rig:
        assert rig.drivers["neo-pen"].device_model == "Neo NWP-F30"
        rig.inject("neo-pen", "unplug")
        health = becomes(rig, "neo-pen", "asleep")
        assert (health.fault, health.battery_percent) == (None, 80)
        with pytest.raises(DeviceError, match="Switch it on"):
            rig.open("neo-pen")
        rig.restore("neo-pen")
        assert becomes(rig, "neo-pen", "ready").restarts == 0
    assert not caplog.records


def test_the_stream_crosses_only_while_it_is_wanted(monkeypatch):
    with ready_rig("mr100") as rig:
        process, crossed = rig._supervisors["mr100"].process, []
        receive = process.channel.receive
        monkeypatch.setattr(process.channel, "receive", lambda: crossed.append(news := receive()) or news)

        def falls_quiet():
            crossed.clear()
            eventually(lambda: [type(news).__name__ for news in crossed[-3:]] == ["Vitals"] * 3)

        with rig.using("mr100") as driver:
            read_until(driver, len)
        falls_quiet()
        read_until(driver, len)  # and nobody says when this one ends
        monkeypatch.setattr(supervisor, "MOST_BUFFERED_S", 0)
        falls_quiet()
        with pytest.raises(DeviceError, match="unread"):
            driver.read(0)


def test_taps_survive_a_restart_and_bad_ones_hurt_no_capture(caplog, monkeypatch):
    monkeypatch.setattr(audience, "MOST_WAITING_PIECES", 2)
    heard, release = [], threading.Event()

    def spoil(piece):
        piece.acceleration_g[:] = 0
        raise ValueError(piece.time_s)

    with ready_rig("mr100") as rig, rig.tap("mr100", heard.append), rig.tap("mr100", lambda _: release.wait()):
        with rig.tap("mr100", spoil), rig.using("mr100") as driver:
            chunks = read_until(driver, lambda chunks: len(chunks) > 20 and caplog.messages)
        assert all(chunk.sample.acceleration_g[:, 2].all() and not chunk.lost for chunk in chunks)
        assert caplog.messages == ["A listener to mr100 failed with ValueError"]
        rig.inject("mr100", "kill")
        restarts(rig, "mr100")
        heard.clear()
        eventually(lambda: len(heard) > 5)
        release.set()


def test_an_interrupted_enrolment_leaves_no_finger_behind():
    with ready_rig("xg-vein") as rig, ThreadPoolExecutor() as threads:
        unit, asked = rig.drivers["xg-vein"], threading.Event()
        enrolling = threads.submit(unit.enrol, 1, asked.set)
        assert asked.wait(PATIENCE_S)
        rig.interrupt()
        with pytest.raises(TryAgain, match="interrupted"):
            enrolling.result()
        rig.present("xg-vein", FINGER)  # too late, but the unit still waits for it
        with pytest.raises(DeviceError, match="is empty"):
            unit.verify(1, lambda: None)
