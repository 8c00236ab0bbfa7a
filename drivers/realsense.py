"""The depth stream of a RealSense D400, through the maker's library."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
from pydantic import Field

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import DepthImage
from biostation.core.validation import Strict
from biostation.drivers.chunk import Chunk
from biostation.drivers.driver import Driver, Poll
from biostation.drivers.timing import ClockFit, Counter, ForwardClock
from biostation.drivers.wire import Wire

WIDTH_PX, HEIGHT_PX = 640, 480
FASTEST_RATE_HZ = 30
STAMP_WRAP_MS = 2**32 / 1000  # a 32-bit count of microseconds
MOST_WAITING_FRAMES = 48
FIRST_FRAME_S = 4.0

REPLUG = "Plug it straight into a USB 3 port, with a USB 3 cable."


class RealSenseSettings(Strict):
    serial: str | None = Field(None, min_length=1)  # needed only if there are several
    backend: Callable[[], Iterable[Any]] | None = None  # lists a simulator's devices; None lists the computer's


class RealSense(Driver):
    trait = "face3d"
    device_model = "RealSense"
    Settings = RealSenseSettings
    settings: RealSenseSettings
    longest_silence_s = FIRST_FRAME_S + 1

    def _connect(self, resources: ExitStack) -> Poll:
        rs = load_realsense()
        try:
            device = self._find(rs)
            self.device_model = device.get_info(rs.camera_info.name)
            self.wire.serial_number = _info(device, rs.camera_info.serial_number) or None
            stream = _DepthStream(rs, device, self.wire, resources)
        except RuntimeError as error:
            raise refusal(error) from None
        self.usual_rate_hz = stream.rate_hz
        return stream.poll

    def _find(self, rs: Any) -> Any:
        listed = (self.settings.backend or rs.context().query_devices)()
        serials = {_info(device, rs.camera_info.serial_number): device for device in listed}
        found = [device for serial, device in serials.items() if self.settings.serial in (None, serial)]
        if len(found) == 1:
            return found[0]
        if not serials:
            raise DeviceError(Fault.ABSENT, "No RealSense camera is plugged in", REPLUG)
        remedy = f"Set serial to one of: {', '.join(serials)}."
        if found:
            raise DeviceError(Fault.PROTOCOL, "Several RealSense cameras are plugged in", remedy)
        raise DeviceError(Fault.ABSENT, f"The RealSense {self.settings.serial} is not plugged in", remedy)


class DepthDecoder:
    """The camera's counts, stamps and frame numbers become chunks."""

    def __init__(self, metres_per_count: float, focal_px: float, centre_px: tuple[float, float]) -> None:
        self._mm_per_count = np.float32(1000 * metres_per_count)
        self._geometry = focal_px, centre_px
        self._stamps = Counter(STAMP_WRAP_MS)
        self._forward = ForwardClock(1 / FASTEST_RATE_HZ)
        self._fit = ClockFit()
        self._number: int | None = None

    def decode(self, counts: Any, number: int, stamp_ms: float, arrival_s: float) -> Chunk:
        lost = 0 if self._number is None else max(0, number - self._number - 1)  # the number falls at a restart
        self._number = number
        taken_s = self._forward(self._stamps.unwrap(stamp_ms) / 1000)
        image = DepthImage(np.asarray(counts) * self._mm_per_count, *self._geometry)
        return Chunk(image, self._fit.station_times(np.array([taken_s]), arrival_s), lost)


class _DepthStream:
    def __init__(self, rs: Any, device: Any, wire: Wire, resources: ExitStack) -> None:
        self._wire = wire
        self._device, self._sensor = device, device.first_depth_sensor()
        if _info(device, rs.camera_info.usb_type_descriptor).startswith("2"):
            raise DeviceError(Fault.PROTOCOL, "The RealSense came up on a USB 2 link", REPLUG)
        profile = _depth_profile(rs, self._sensor)
        lens, self.rate_hz = profile.get_intrinsics(), profile.fps()
        self._decoder = DepthDecoder(self._sensor.get_depth_scale(), lens.fx, (lens.ppx, lens.ppy))
        if self._sensor.supports(rs.option.global_time_enabled):  # the library's own fit can step at the wrap
            self._sensor.set_option(rs.option.global_time_enabled, 0)
        self._frames = rs.frame_queue(MOST_WAITING_FRAMES, keep_frames=True)
        self._sensor.open(profile)
        resources.callback(_even_if_gone, self._sensor.close)
        self._sensor.start(self._frames)
        resources.callback(_even_if_gone, self._sensor.stop)
        self._first_due_s: float | None = time.monotonic() + FIRST_FRAME_S

    def poll(self) -> list[Chunk]:
        chunks: list[Chunk] = []
        try:
            while len(chunks) < MOST_WAITING_FRAMES and (frame := self._frames.poll_for_frame()):
                number, stamp_ms = frame.frame_number, frame.timestamp
                self._wire.received("frame", f"number {number}, stamp {stamp_ms} ms".encode())
                chunks.append(self._decoder.decode(frame.get_data(), number, stamp_ms, self._wire.heard_s))
                self._first_due_s = None
            if not chunks:
                self._check_alive()
        except RuntimeError as error:
            raise refusal(error) from None
        return chunks

    def _check_alive(self) -> None:
        if not (self._device.is_connected() and self._sensor.get_active_streams()):
            raise DeviceError(Fault.ABSENT, "The RealSense is gone", "Plug it in again.")
        if self._first_due_s is not None and time.monotonic() > self._first_due_s:  # as happens after a power cut
            _even_if_gone(self._device.hardware_reset)
            remedy = "Try again in ten seconds. If it stays silent, unplug it and plug it in again."
            raise DeviceError(Fault.SILENT, "The RealSense started but sent no frame, so it was told to reset", remedy)


def load_realsense() -> Any:
    try:
        import pyrealsense2
    except ImportError:
        remedy = "Install pyrealsense2 (the extra `realsense`) with pip, and the package libusb-1.0-0."
        raise DeviceError(Fault.ABSENT, "The RealSense library is missing", remedy) from None
    return pyrealsense2


def refusal(error: RuntimeError) -> DeviceError:
    """The library raises one type for everything, so only its words tell the faults apart."""
    words = " ".join(str(error).split()).rstrip(".")
    cause = f"The RealSense cannot be used: {words}"
    if any(sign in words.lower() for sign in ("permission denied", "access")):
        return DeviceError(
            Fault.FORBIDDEN, cause, "Install the maker's udev rules, and add this user to video and plugdev."
        )
    if any(sign in words.lower() for sign in ("busy", "streaming", "already opened")):
        return DeviceError(Fault.BUSY, cause, "Stop the other program that uses it.")
    return DeviceError(Fault.ABSENT, cause, REPLUG)


def _depth_profile(rs: Any, sensor: Any) -> Any:
    depth = [each.as_video_stream_profile() for each in sensor.get_stream_profiles() if each.format() == rs.format.z16]
    fitting = [each for each in depth if (each.width(), each.height()) == (WIDTH_PX, HEIGHT_PX)]
    if not fitting:
        cause = f"The RealSense offers no depth at {WIDTH_PX} x {HEIGHT_PX}"
        raise DeviceError(Fault.PROTOCOL, cause, "Use a camera of the D400 series.")
    return min(fitting, key=lambda each: abs(each.fps() - FASTEST_RATE_HZ))


def _info(device: Any, field: Any) -> str:
    return str(device.get_info(field)) if device.supports(field) else ""


def _even_if_gone(step: Callable[[], None]) -> None:
    with suppress(RuntimeError):
        step()
