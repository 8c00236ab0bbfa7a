import os
import select
import socket
import sys

import pytest
from bleak.exc import BleakError
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import DeviceError, InputError
from biostation.drivers import make_driver
from biostation.drivers.discovery import asking, discover
from biostation.drivers.discovery.depth import depth_cameras
from biostation.drivers.links.usb_identity import UsbIdentity
from biostation.drivers.neo.messages import SHORT_UUIDS
from biostation.simulators import SIMULATORS
from tests.drivers.discovery.computer import WEBCAM, computer_fixture  # noqa: F401


def test_each_kind_is_found_with_settings_that_its_driver_takes(computer):
    computer.camera("video0", "1-1", "A81F36C0")
    computer.camera("video2", "1-2", name="Vein IR Camera", product="0c45:6366")
    computer.sound_card("HDMI", inputs=0)
    computer.sound_card("Desk Mic")
    computer.usb("1-3", "04c5:1084")
    computer.usb("1-4", "046d:c077", name="Mouse")
    computer.advertise("C0:00:00:00:00:01", "WT901BLE68", rssi=-70)
    computer.advertise("C0:00:00:00:00:02", service=SHORT_UUIDS.service, rssi=-40)
    computer.advertise("C0:00:00:00:00:03", "Somebody's phone")
    survey = discover()
    drivers = ["colour-camera", "infrared-camera", "microphone", "palmsecure", "neo-pen", "witmotion-ble"]
    assert ([found.driver for found in survey.found], survey.notes) == (drivers, [])
    for found in survey.found:
        make_driver(found.driver, found.identity)


def test_a_camera_with_a_serial_number_is_found_again_in_another_socket(computer):
    computer.camera("video0", "1-1", "A81F36C0")
    [found] = discover().found
    computer.unplug_all()
    computer.camera("video0", "1-1", "77B2E4D1")
    moved = computer.camera("video4", "1-2.3", "A81F36C0")
    assert UsbIdentity(**found.identity["device"]).find("video4linux") == moved


@pytest.mark.parametrize("serial", [None, "0001", "A81F36C0"])
def test_twins_are_told_apart_by_their_sockets_alone(computer, serial):
    places = [computer.camera("video0", "1-1", serial), computer.camera("video2", "1-2", serial)]
    twins = discover().found
    assert [(found.twin, found.serial) for found in twins] == [(True, None)] * 2
    assert [UsbIdentity(**found.identity["device"]).find("video4linux") for found in twins] == places


def test_the_serial_number_of_every_cheap_camera_identifies_none(computer):
    computer.camera("video0", "1-1", "01.00.00")
    [found] = discover().found
    assert (found.serial, found.identity) == (None, {"device": {"product": WEBCAM, "interface": 0, "socket": "1-1"}})


def test_only_real_serial_ports_are_listed(computer):
    for node, kind in {"tty1": None, "ttyS1": 0, "ttyAMA0": 32, "rfcomm0": None}.items():
        computer.uart(node, kind)
    assert [found.place.rpartition("/")[2] for found in discover().found] == ["rfcomm0", "ttyAMA0"]


def test_a_card_with_two_inputs_gives_two_microphones_that_are_no_twins(computer):
    computer.sound_card("HDA Intel PCH", inputs=2)
    assert [(found.identity["device"], found.twin) for found in discover().found] == [
        ("HDA Intel PCH: ,0)", False),
        ("HDA Intel PCH: ,1)", False),
    ]


def test_a_name_cannot_steer_the_terminal(computer):
    computer.advertise("C0:00:00:00:00:01", "MetaWear\x1b[2J\nfake")
    assert discover().found[0].description == "MetaWear [2J fake (-50 dBm)"


@pytest.mark.parametrize("error", [BleakError("no adapter"), FileNotFoundError()])
def test_without_bluetooth_the_rest_is_still_listed(computer, error):
    computer.adapter_error = error
    computer.sound_card("Desk Mic")
    survey = discover()
    assert len(survey.found) == 1
    assert "bluetoothctl power on" in survey.notes[0]


def test_nothing_is_sent_to_a_port_unless_asked(computer, monkeypatch):
    far_end, near_end = os.openpty()
    place = computer.port("ttyUSB0", "1-1", os.ttyname(near_end))
    assert [found.driver for found in discover().found] == [None]
    assert not select.select([far_end], [], [], 0)[0]
    monkeypatch.setattr(asking, "SERIAL_DRIVERS", {"r503": {}})
    assert "No known sensor answers" in discover(probe=[place]).notes[0]
    assert select.select([far_end], [], [], 0)[0]
    os.close(far_end)
    os.close(near_end)


@pytest.mark.parametrize("driver", asking.SERIAL_DRIVERS)
def test_a_probe_names_the_driver(computer, driver):
    with SIMULATORS[driver]() as simulator:
        place = computer.port("ttyUSB0", "1-1", simulator.settings["port"])
        [found] = discover(probe=[place]).found
    assert (found.driver, found.identity["port"]["socket"]) == (driver, "1-1")


def test_a_tracker_is_found_where_it_is_said_to_be(computer):
    with SIMULATORS["gazepoint"]() as tracker:
        [found] = discover(gazepoint="{host}:{port}".format(**tracker.settings)).found
        assert (found.driver, found.identity) == ("gazepoint", tracker.settings)
    with socket.socket() as deaf, pytest.raises(DeviceError, match="cannot be reached"):
        deaf.bind(("127.0.0.1", 0))
        discover(gazepoint=f"127.0.0.1:{deaf.getsockname()[1]}")


def test_a_realsense_is_known_by_its_librarys_serial_number(computer):
    pytest.importorskip("pyrealsense2")
    with SIMULATORS["realsense"]() as camera:
        [found] = depth_cameras(camera.settings["backend"])
        with make_driver("realsense", {**camera.settings, **found.identity}) as driver:
            assert driver.device_model == found.description


def test_a_realsense_is_no_webcam_and_its_missing_library_is_named(computer, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrealsense2", None)
    computer.camera("video0", "2-1", product="8086:0b07")
    survey = discover()
    assert (survey.found, "pyrealsense2" in survey.notes[0]) == ([], True)


@given(st.text("ab1:[]/@.# ", max_size=12))
def test_an_address_is_split_or_refused(address):
    try:
        assert asking.host_and_port(address)["host"] in address
    except InputError as error:
        assert "HOST:PORT" in error.remedy
