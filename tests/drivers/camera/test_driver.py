import math
import threading
import time

import cv2
import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.samples import Image
from biostation.drivers import make_driver
from biostation.drivers.camera import driver as camera
from biostation.drivers.camera import opening
from biostation.simulators.camera import ColourCameraSimulator
from tests.drivers.contract import play, read_until

MJPG, YUYV, GREY = 0x47504A4D, 0x56595559, 0x59455247


class StubbornCapture:
    """Stands for OpenCV's own camera backends, which no simulator reaches. It agrees to all and changes nothing."""

    def __init__(self):
        self.opened_with, self.asked, self.fourcc, self.opens = None, [], YUYV, True
        self.flowing, self.released = threading.Event(), threading.Event()
        self.flowing.set()
        self._random = np.random.default_rng(0)

    def __call__(self, *arguments):
        self.opened_with = arguments
        return self

    def isOpened(self):
        return self.opens

    def set(self, name, value):
        self.asked.append((name, value))

    def get(self, name):
        sizes = {cv2.CAP_PROP_FRAME_WIDTH: 320, cv2.CAP_PROP_FRAME_HEIGHT: 240}
        return {cv2.CAP_PROP_FOURCC: self.fourcc, cv2.CAP_PROP_FPS: 10, **sizes}.get(name, -1)

    def read(self):
        self.flowing.wait()
        time.sleep(0.002)
        return True, self._random.integers(0, 256, (240, 320, 3), np.uint8)

    def release(self):
        self.released.set()


@pytest.fixture
def webcam(monkeypatch):
    monkeypatch.setattr(opening.sys, "platform", "darwin")
    monkeypatch.setattr(cv2, "VideoCapture", capture := StubbornCapture())
    yield capture
    capture.flowing.set()


def refusal(settings, name="colour-camera"):
    with pytest.raises(DeviceError) as raised:
        make_driver(name, settings).open()
    return raised.value


def test_it_asks_for_mjpg_and_reads_back_what_it_got(webcam):
    with make_driver("colour-camera", {}) as driver:
        assert read_until(driver, len)[0].sample.pixels.shape == (240, 320, 3)
    assert webcam.opened_with[0] == 0 and webcam.asked[0] == (cv2.CAP_PROP_FOURCC, MJPG)
    assert driver.mode == opening.Mode("YUYV", 320, 240, 10)
    assert webcam.released.is_set()


def test_a_laptop_that_refuses_its_camera_points_to_the_privacy_settings(webcam):
    webcam.opens = False
    assert "privacy" in refusal({}).remedy


def test_swapped_cameras_are_refused(webcam):
    assert refusal({"device": 0}, "infrared-camera").fault is Fault.PROTOCOL
    webcam.fourcc = GREY
    assert refusal({}).fault is Fault.PROTOCOL


def test_a_read_that_blocks_has_a_deadline_and_releases_the_camera_when_it_ends(webcam, monkeypatch):
    monkeypatch.setattr(camera, "FIRST_FRAME_S", 0.05)
    monkeypatch.setattr(camera, "RELEASE_S", 0.05)
    webcam.flowing.clear()
    assert refusal({}).fault is Fault.SILENT
    webcam.flowing.set()
    assert webcam.released.wait(30)


def test_a_node_without_permission_is_forbidden(monkeypatch, tmp_path):
    def deny(_):
        raise PermissionError

    monkeypatch.setattr(opening.Path, "is_char_device", lambda _: True)
    monkeypatch.setattr(opening, "_query", deny)
    error = refusal({"device": str(tmp_path)})
    assert error.fault is Fault.FORBIDDEN and "video" in error.remedy


@pytest.mark.parametrize(("abilities", "fault"), [(0x04200001, Fault.BUSY), (0x04A00000, Fault.PROTOCOL)])
def test_a_node_that_will_not_open_is_busy_unless_it_has_only_metadata(monkeypatch, tmp_path, abilities, fault):
    answer = bytes(84) + (0x84A00001).to_bytes(4, "little") + abilities.to_bytes(4, "little") + bytes(12)
    monkeypatch.setattr(opening.Path, "is_char_device", lambda _: True)
    monkeypatch.setattr(opening, "_query", lambda _: answer)
    assert refusal({"device": str(tmp_path)}).fault is fault


def test_a_video_file_is_no_camera(tmp_path):
    (film := tmp_path / "client.avi").write_bytes(b"RIFF")
    assert refusal({"device": str(film)}).fault is Fault.PROTOCOL


def test_the_infrared_camera_is_never_guessed():
    with pytest.raises(InputError, match="device"):
        make_driver("infrared-camera", {})


def test_a_second_user_finds_it_busy_and_no_fault_is_printed(capfd):
    with ColourCameraSimulator() as simulator, make_driver("colour-camera", simulator.settings) as driver:
        assert refusal(simulator.settings).fault is Fault.BUSY
        simulator.unplug()
        with pytest.raises(DeviceError, match="gone"):
            read_until(driver, lambda _: False)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("sent", "seen"), [((112, 92), (360, 296)), ((3000, 2000), (480, 320)), ((400, 500), (400, 500))]
)
def test_the_simulator_keeps_a_picture_in_proportion(sent, seen):
    with ColourCameraSimulator(math.inf) as simulator, make_driver("colour-camera", simulator.settings) as driver:
        chunks = play(simulator, driver, Image(np.full(sent, 240, np.uint8)))
    bright = max((chunk.sample.pixels[..., 1] > 200 for chunk in chunks), key=np.sum)
    assert (bright.any(axis=1).sum(), bright.any(axis=0).sum()) == seen
