"""Opens a camera in OpenCV, and says why when it will not: to OpenCV, absent, forbidden and busy look alike."""

import os
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2

from biostation.core.errors import DeviceError, Fault

WANTED_FOURCC = cv2.VideoWriter.fourcc(*"MJPG")  # the raw formats use up a USB 2 link
WANTED_RATE_HZ = 30
SOCKET_DEADLINE_MS = 5000

QUERY_CAPABILITIES = 0x80685600  # VIDIOC_QUERYCAP
CAPABILITIES = struct.Struct("=16x32s40xI12x")  # the card's name, and what this one node of it can do
CAN_CAPTURE = 0x1

NAME_IT = "Set device to the camera's name under /dev/v4l/by-id that ends in video-index0."


@dataclass(frozen=True)
class Mode:
    """What the camera really gives. It picks its nearest mode, whatever it was asked for."""

    fourcc: str  # empty if the system does not tell
    width: int
    height: int
    rate_hz: float


def open_camera(device: str | int, width: int, height: int) -> tuple[cv2.VideoCapture, str | None]:
    """The capture, and the camera's name where the system tells it."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    capture, name = _open(device)
    capture.set(cv2.CAP_PROP_FOURCC, WANTED_FOURCC)  # first, as the sizes on offer depend on it
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    capture.set(cv2.CAP_PROP_FPS, WANTED_RATE_HZ)
    return capture, name


def read_mode(capture: cv2.VideoCapture) -> Mode:
    code = max(0, int(capture.get(cv2.CAP_PROP_FOURCC))).to_bytes(8, "little")
    width, height = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    return Mode(code.decode("ascii", "ignore").strip("\0 "), width, height, capture.get(cv2.CAP_PROP_FPS))


def busy(device: str | int) -> DeviceError:
    remedy = "Stop the other program that uses it. If there is none, give it a USB port that no other camera shares."
    return DeviceError(Fault.BUSY, f"The camera {device} is there but will not stream", remedy)


def _open(device: str | int) -> tuple[cv2.VideoCapture, str | None]:
    if isinstance(device, int) and sys.platform != "linux":
        return _open_by_number(device), None
    path = Path(f"/dev/video{device}" if isinstance(device, int) else device)
    try:
        if path.is_socket():  # a simulator
            limits = [
                cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
                SOCKET_DEADLINE_MS,
                cv2.CAP_PROP_READ_TIMEOUT_MSEC,
                SOCKET_DEADLINE_MS,
            ]
            capture, name = cv2.VideoCapture(f"unix:{path}", cv2.CAP_FFMPEG, [*limits, cv2.CAP_PROP_N_THREADS, 1]), None
        else:
            name = _name_of_node(path)
            capture = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
    except PermissionError:
        remedy = "Add this user to the group video, then log in again."
        raise DeviceError(Fault.FORBIDDEN, f"This user may not use the camera {path}", remedy) from None
    except (OSError, ValueError):
        raise DeviceError(Fault.ABSENT, f"There is no camera at {path}", f"Plug it in. {NAME_IT}") from None
    if not capture.isOpened():
        raise busy(device)
    return capture, name


def _open_by_number(number: int) -> cv2.VideoCapture:
    """macOS and Windows give no reason for a refusal. Windows' default backend can take a minute to open."""
    capture = cv2.VideoCapture(number, cv2.CAP_DSHOW if sys.platform == "win32" else cv2.CAP_ANY)
    if not capture.isOpened():
        remedy = (
            "Let this terminal use the camera in the system's privacy settings, and stop other programs that use it."
        )
        raise DeviceError(Fault.ABSENT, f"Camera {number} is missing, in use or not allowed", remedy)
    return capture


def _name_of_node(path: Path) -> str:
    """Refuses a video file, which is no live person, and the second node of each camera, which has only metadata."""
    path.stat()
    name, abilities = CAPABILITIES.unpack(_query(path) if path.is_char_device() else bytes(CAPABILITIES.size))
    if not abilities & CAN_CAPTURE:
        raise DeviceError(Fault.PROTOCOL, f"{path} is not a camera's picture stream", NAME_IT)
    return str(name.split(b"\0")[0].decode(errors="replace"))


def _query(node: Path) -> bytes:
    import fcntl  # not on Windows

    blank = bytes(CAPABILITIES.size)
    descriptor = os.open(node, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        return fcntl.ioctl(descriptor, QUERY_CAPABILITIES, blank)
    except OSError:
        return blank
    finally:
        os.close(descriptor)
