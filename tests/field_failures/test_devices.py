"""Failures that unattended sensor boxes have met in the field. Those that a driver meets alone are in tests/drivers."""

import os
import shutil
from functools import partial

import pytest
from bleak.exc import BleakDBusError

from biostation.core.errors import DeviceError, Fault, InputError, TryAgain
from biostation.drivers import make_driver
from biostation.drivers.hosting.setup import Setup
from biostation.drivers.links import usb_identity
from biostation.drivers.links.serial_port import SerialLink
from biostation.drivers.links.usb_identity import UsbIdentity
from biostation.edge.modalities import TRAITS
from biostation.edge.station.capture import capture
from biostation.edge.station.supervision import SupervisedDesk
from biostation.simulators.camera import ColourCameraSimulator, InfraredCameraSimulator
from biostation.simulators.links.bluetooth import ADDRESS
from biostation.simulators.links.serial_port import PseudoTerminal
from biostation.simulators.mr100 import Mr100Simulator
from biostation.simulators.neo.pen import NeoPenSimulator
from biostation.simulators.witmotion import WitMotionBleSimulator
from biostation.workflows.simulated_desk import SimulatedDesk
from tests.drivers.cases.neo_pen import loops
from tests.drivers.contract import read_until
from tests.drivers.links.test_bluetooth import connecting_by
from tests.drivers.links.test_bluez import bus, fake_bluez  # noqa: F401  # a fixture
from tests.drivers.motions import swinging
from tests.workflows.rigs import becomes, eventually, ready_rig, restarts

HIP = {"hip": Setup("witmotion-ble", {"address": ADDRESS})}


class UsbTree:
    """As much of /sys and /dev as tells one USB device from another."""

    def __init__(self, root):
        self.root = root

    def plug(self, kind, name, target, socket, serial=None, interface=0, index=0):
        device = self.root / "devices" / socket
        node = device / f"{socket}:1.{interface}" / kind / name
        node.mkdir(parents=True)
        (node.parents[1] / "bInterfaceNumber").write_text(f"{interface:02x}\n")
        facts = {device / "idVendor": "0403", device / "idProduct": "6001", device / "serial": serial}
        for path, value in {**facts, node / "index": index if kind == "video4linux" else None}.items():
            if value is not None:
                path.write_text(f"{value}\n")
        for link, to in ((self.root / "class" / kind / name, node), (self.root / "dev" / name, target)):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(to)

    def unplug_all(self):
        shutil.rmtree(self.root)


@pytest.fixture
def usb(tmp_path, monkeypatch):
    monkeypatch.setattr(usb_identity, "CLASSES", tmp_path / "tree/class")
    monkeypatch.setattr(usb_identity, "NODES", tmp_path / "tree/dev")
    return UsbTree(tmp_path / "tree")


@pytest.fixture
def bluez(request):
    with WitMotionBleSimulator() as sensor, fake_bluez(request.getfixturevalue("bus"), sensor.peripheral) as bluez:
        yield bluez


def test_row_01_a_stuck_scan_is_an_adapter_fault_until_it_is_reset(bluez, caplog):
    bluez.scan_error = "org.bluez.Error.InProgress"
    with SupervisedDesk(HIP) as desk:
        eventually(lambda: bluez.calls.count("scan") >= 3)
        health = desk.health()["hip"]
        assert (health.state, health.fault) == ("faulty", Fault.BUSY)
        assert "power off" in health.remedy
        bluez.scan_error = None
        becomes(desk, "hip", "ready")
    assert sum("hip is faulty" in message for message in caplog.messages) == 1


def test_row_01_no_other_failure_of_bluez_passes_for_sleep():
    async def connect(*_):
        raise BleakDBusError("org.bluez.Error.NotReady", [])

    with pytest.raises(DeviceError, match="NotReady") as raised:
        make_driver("metawear-pen", connecting_by(connect)).open()
    assert type(raised.value) is DeviceError


def test_row_02_a_pen_that_goes_quiet_in_mid_signature_gives_no_short_one(monkeypatch):
    monkeypatch.setattr("biostation.edge.station.capture.QUIET_S", 0.1)
    monkeypatch.setattr("biostation.simulators.neo.pen.REST_BEFORE_S", 0)
    with NeoPenSimulator() as pen, make_driver("neo-pen", pen.settings) as driver:
        read = driver.read

        def read_then_stall(timeout_s):
            if (chunk := read(timeout_s)) is not None:
                pen.inject("stall")
            return chunk

        monkeypatch.setattr(driver, "read", read_then_stall)
        with pytest.raises(DeviceError, match="does not answer"):
            capture(driver, TRAITS["signature"], on_ready=partial(pen.present, loops()))


def test_row_03_a_link_left_by_a_crash_is_ended_and_the_device_found_again(bluez):
    with SupervisedDesk(HIP) as desk:
        becomes(desk, "hip", "ready")
        desk._launcher.server.kill()
        restarts(desk, "hip")
    assert bluez.calls == ["scan", "connect", "disconnect"] * 2


def test_row_04_a_pen_that_loses_a_burst_is_refused_while_the_hip_unit_beside_it_is_whole():
    with SimulatedDesk(["neo-pen", "witmotion-ble"]) as desk:
        pen, hip = desk.open("neo-pen"), desk.open("witmotion-ble")
        desk.simulators["witmotion-ble"].present(swinging())
        desk.simulators["neo-pen"].drop_packets(130, after=50)
        with pytest.raises(TryAgain, match="were lost"):
            capture(pen, TRAITS["signature"], on_ready=partial(desk.simulators["neo-pen"].present, loops()))
        assert not any(chunk.lost for chunk in read_until(hip, lambda chunks: sum(map(len, chunks)) > 300))


def test_row_06_a_port_that_returns_under_another_name_is_found_by_its_serial_number(usb):
    driver = make_driver("mr100", {"port": {"serial": "HIP"}})
    with PseudoTerminal() as stranger:
        for ours, theirs, socket_name in (("ttyACM0", "ttyACM1", "1-1"), ("ttyACM1", "ttyACM0", "1-4.2")):
            with Mr100Simulator() as unit:
                usb.plug("tty", ours, unit.settings["port"], socket_name, serial="HIP")
                usb.plug("tty", theirs, stranger.path, "1-2", serial="MODEM")
                with driver:
                    read_until(driver, len)
            usb.unplug_all()


def test_row_07_the_program_that_holds_a_port_is_named():
    with PseudoTerminal() as port, SerialLink(port.path, 9600):
        desk = SupervisedDesk({"hip": Setup("mr100", {"port": port.path})})
        with desk:
            health = becomes(desk, "hip", "faulty")
    assert health.fault is Fault.BUSY
    assert f"process {os.getpid()}" in health.cause


def test_row_09_cameras_that_swap_at_boot_are_told_apart_by_interface(usb):
    with ColourCameraSimulator() as colour, InfraredCameraSimulator() as infrared:
        for first, second in ((0, 2), (2, 0)):
            for number, interface, camera in ((first, 0, colour), (second, 2, infrared)):
                for index in (0, 1):
                    name = f"video{number + index}"
                    usb.plug("video4linux", name, camera.settings["device"], "2-1", "CAM", interface, index)
            identity = UsbIdentity(serial="CAM", interface=2)
            assert identity.find("video4linux").endswith(f"video{second}")
            if second == 0:
                with make_driver("infrared-camera", {"device": identity.model_dump()}) as driver:
                    assert read_until(driver, len)[0].sample.pixels.mean() < 20  # the colour camera sees a lit room
            usb.unplug_all()


def test_row_09_twins_are_refused_and_a_moved_plug_is_offered_for_rebinding(usb):
    usb.plug("video4linux", "video0", "a", "1-1")
    usb.plug("video4linux", "video2", "b", "1-2")
    with pytest.raises(DeviceError, match=r"2 USB devices match .* socket = '1-1'.* or .* socket = '1-2'"):
        UsbIdentity(product="0403:6001").find("video4linux")
    assert UsbIdentity(product="0403:6001", socket="1-2").find("video4linux").endswith("video2")
    with pytest.raises(DeviceError, match=r"name it anew: .*'1-2'"):
        UsbIdentity(product="0403:6001", socket="1-3").find("video4linux")
    with pytest.raises(InputError, match="give product, serial or socket"):
        make_driver("colour-camera", {"device": {"interface": 0}})


def test_row_10_a_replugged_microphone_is_seen_again_and_no_other_stream_stops():
    with ready_rig("microphone", "mr100") as rig, rig.using("mr100") as hip:
        hip.drop_stale()
        rig.inject("microphone", "unplug")
        eventually(lambda: "cannot be opened" in (rig.health()["microphone"].cause or ""))
        rig.restore("microphone")
        becomes(rig, "microphone", "ready")
        with rig.using("microphone") as microphone:
            read_until(microphone, len)
        hip.catch_up()
        assert not any(chunk.lost for chunk in iter(partial(hip.read, 0), None))


def test_row_12_a_camera_that_repeats_one_frame_is_faulty_until_it_moves():
    camera = ColourCameraSimulator()
    camera.set_rate(30)
    with camera, SupervisedDesk({"face": Setup("colour-camera", camera.settings)}) as desk:
        becomes(desk, "face", "ready")
        with desk.using("face") as driver:
            driver.drop_stale()
            camera.inject("freeze")
            with pytest.raises(DeviceError, match="frozen"):
                read_until(driver, lambda _: False)
        camera.restore()
        restarts(desk, "face")


def test_row_13_what_a_preview_saw_before_a_capture_is_not_in_it():
    previewed = []
    with ready_rig("mr100") as rig, rig.tap("mr100", previewed.append), rig.using("mr100") as driver:
        driver.read(0)
        eventually(lambda: len(previewed) > 10)
        newest_before_s = previewed[-1].time_s[-1]
        driver.drop_stale()
        assert read_until(driver, len)[0].sample.time_s[0] > newest_before_s


def test_row_14_a_camera_at_a_fraction_of_its_stated_rate_is_faulty_until_it_speeds_up():
    with ColourCameraSimulator() as camera:
        camera.rate_hz = 30  # what it states, while it goes on sending 6 a second
        with SupervisedDesk({"face": Setup("colour-camera", camera.settings)}) as desk:
            assert "a second instead of 30" in becomes(desk, "face", "faulty").cause
            camera.set_rate(30)
            assert becomes(desk, "face", "ready").restarts == 0


def test_row_17_a_tracker_that_hangs_up_is_connected_to_again():
    with ready_rig("gazepoint") as rig, rig.using("gazepoint") as driver:
        driver.drop_stale()
        rig.inject("gazepoint", "unplug")
        with pytest.raises(DeviceError, match="closed the connection"):
            read_until(driver, lambda _: False)
        rig.restore("gazepoint")
        restarts(rig, "gazepoint")
