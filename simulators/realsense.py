"""A RealSense below the maker's real library, as one of its software devices."""

import itertools
import struct
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.errors import InputError
from biostation.core.samples import DepthImage, Floats
from biostation.core.settings.simulator import FaultKind
from biostation.drivers.realsense import HEIGHT_PX, STAMP_WRAP_MS, WIDTH_PX, load_realsense
from biostation.simulators.faults import REFUSALS, STREAM_FAULTS
from biostation.simulators.frames import FrameSimulator

FOCAL_PX, CENTRE_PX = 384.207489, (319.480408, 236.351501)  # a real unit's
MM_PER_COUNT = 0.25  # not the usual 1, so that a driver has to ask
WALL_MM = 4000
CROP_FOCAL_PX = 365.0  # of a recording that does not tell: a Kinect v2's
SMOOTH_MM = 10  # readings are blended along a surface, but never across an edge
WALL_PATTERNS = 4099  # of noise, one count high: no live camera gives the same frame twice
LIBRARY_ERRORS = {FaultKind.DENIED: "Permission denied", FaultKind.BUSY: "Device or resource busy"}

HEADER = struct.Struct("<Qd")  # frame number, stamp


class RealSenseSimulator(FrameSimulator):
    plays = DepthImage
    possible_faults = STREAM_FAULTS | REFUSALS | {FaultKind.WRAP}

    def __init__(self, speed: float = 1.0, usb: str = "3.2") -> None:
        super().__init__(speed)
        self._usb = usb
        self._devices: list[Any] = []

    @property
    def settings(self) -> Mapping[str, object]:
        return {"backend": self._listed}

    def _listed(self) -> list[Any]:
        if self.refusal and self._devices:
            raise RuntimeError(LIBRARY_ERRORS[self.refusal])
        return self._devices.copy()

    def _plug_in(self, resources: ExitStack) -> None:
        self._rs = rs = load_realsense()
        noise = np.random.default_rng(self.seed).integers(0, 2, HEIGHT_PX * WIDTH_PX + WALL_PATTERNS, np.uint16)
        self._walls, self._wall_starts = round(WALL_MM / MM_PER_COUNT) + noise, itertools.cycle(range(WALL_PATTERNS))
        device = rs.software_device()
        device.register_info(rs.camera_info.name, "Simulated RealSense")
        device.register_info(rs.camera_info.serial_number, self.serial or "simulated")
        device.register_info(rs.camera_info.usb_type_descriptor, self._usb)
        self._sensor = device.add_sensor("Stereo Module")
        self._sensor.add_read_only_option(rs.option.depth_units, MM_PER_COUNT / 1000)
        self._profile = self._sensor.add_video_stream(_depth_stream(rs, self.rate_hz)).as_video_stream_profile()
        self._devices.append(device)
        resources.callback(self._pull_out)

    def _pull_out(self) -> None:
        with suppress(RuntimeError):  # it was not streaming
            self._sensor.stop()
            self._sensor.close()
        self._devices.clear()

    def _scene(self, sample: DepthImage) -> NDArray[np.uint16]:
        if sample.depth_mm.ndim != 2 or not sample.depth_mm.size or not 0 < _focal_px(sample) < np.inf:
            raise InputError("The depth picture is empty, or its geometry is impossible", "Present another one.")
        return _counts(_through_own_lens(sample))

    def _rest(self) -> NDArray[np.uint16]:
        start = next(self._wall_starts)
        return np.reshape(self._walls[start : start + HEIGHT_PX * WIDTH_PX], (HEIGHT_PX, WIDTH_PX))

    def _altered(self, reading: NDArray[np.uint16], change: Callable[[Any], Any]) -> NDArray[np.uint16]:
        return _counts(change(DepthImage(reading.astype(np.float32) * MM_PER_COUNT)).depth_mm)

    def _encode(self, reading: NDArray[np.uint16], clock_s: float) -> bytes:
        stamp_ms = 1000 * (clock_s - self._wraps_at_s) % STAMP_WRAP_MS
        return HEADER.pack(round(clock_s * self.rate_hz), stamp_ms) + reading.data

    def _send(self, packets: list[bytes]) -> None:
        for packet in packets:
            if self._sensor.get_active_streams():
                frame = self._rs.software_video_frame()
                frame.frame_number, frame.timestamp = HEADER.unpack_from(packet)
                frame.domain, frame.profile = self._rs.timestamp_domain.hardware_clock, self._profile
                frame.bpp, frame.stride, frame.depth_units = 2, 2 * WIDTH_PX, MM_PER_COUNT / 1000
                frame.pixels = np.frombuffer(packet, np.uint16, offset=HEADER.size)
                self._sensor.on_video_frame(frame)


def _depth_stream(rs: Any, rate_hz: int) -> Any:
    lens, stream = rs.intrinsics(), rs.video_stream()
    lens.width, lens.height, lens.model = WIDTH_PX, HEIGHT_PX, rs.distortion.brown_conrady
    lens.fx, lens.fy, lens.ppx, lens.ppy = FOCAL_PX, FOCAL_PX, *CENTRE_PX
    stream.type, stream.fmt, stream.bpp, stream.fps = rs.stream.depth, rs.format.z16, 2, rate_hz
    stream.width, stream.height, stream.intrinsics = WIDTH_PX, HEIGHT_PX, lens
    return stream


def _focal_px(image: DepthImage) -> float:
    if image.focal_px is not None:
        return image.focal_px
    return FOCAL_PX if image.depth_mm.shape == (HEIGHT_PX, WIDTH_PX) else CROP_FOCAL_PX


def _through_own_lens(image: DepthImage) -> Floats:
    """Each reading keeps its ray and its distance, and so the scene keeps its size in millimetres."""
    depth_mm = np.where(image.depth_mm > 0, image.depth_mm, 0).astype(np.float32, copy=False)
    centre_px = image.centre_px or (np.array(depth_mm.shape[::-1]) - 1) / 2
    zoom = FOCAL_PX / _focal_px(image)
    placing = np.column_stack([zoom * np.eye(2), np.subtract(CENTRE_PX, zoom * np.asarray(centre_px))])
    nearest, blended = (
        cv2.warpAffine(depth_mm, placing, (WIDTH_PX, HEIGHT_PX), flags=method, borderValue=(WALL_MM,))
        for method in (cv2.INTER_NEAREST, cv2.INTER_LINEAR)
    )
    return np.where((cv2.absdiff(blended, nearest) < SMOOTH_MM) & (nearest > 0), blended, nearest)


def _counts(depth_mm: Floats) -> NDArray[np.uint16]:
    """What is out of range gives no reading."""
    counts = np.rint(depth_mm / MM_PER_COUNT)
    return np.where(counts < 2**16, counts, 0).astype(np.uint16)
