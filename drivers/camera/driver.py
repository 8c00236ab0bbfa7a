"""The colour camera and the infrared camera."""

import queue
import threading
from abc import abstractmethod
from contextlib import ExitStack, suppress
from typing import Annotated, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from biostation.core.errors import DeviceError, Fault
from biostation.core.validation import Strict
from biostation.drivers.camera.opening import NAME_IT, WANTED_RATE_HZ, Mode, busy, open_camera, read_mode
from biostation.drivers.camera.stream import Frame, FrameStream
from biostation.drivers.chunk import Chunk
from biostation.drivers.driver import Driver, Poll
from biostation.drivers.links.usb_identity import UsbIdentity, serial_number_of
from biostation.drivers.wire import Wire

LONGEST_SIDE_PX = 1920
MOST_WAITING_FRAMES = 16
FIRST_FRAME_S = 4.0
RELEASE_S = 2.0
GREY_FORMATS = ("GREY", "Y800", "Y10", "Y16")
MOST_COLOUR_LEVELS = 10.0  # the spread of blue less red in an infrared picture

Place = Annotated[int, Field(ge=0, le=255, strict=True)] | Annotated[str, Field(min_length=1)] | UsbIdentity


class CameraSettings(Strict):
    device: Place  # a path, a number or a USB identity
    width: int = Field(640, ge=160, le=LONGEST_SIDE_PX)
    height: int = Field(480, ge=120, le=LONGEST_SIDE_PX)


class ColourCameraSettings(CameraSettings):
    device: Place = 0  # a laptop's own


class _Reader:
    """Reads without a pause, so that no frame grows old, and in its own thread, since a read can block for 10 s."""

    def __init__(self, capture: cv2.VideoCapture, wire: Wire) -> None:
        self._wire = wire
        self.frames: queue.Queue[Frame | None] = queue.Queue(MOST_WAITING_FRAMES)  # None is the end
        self.ended = False
        self._thread = threading.Thread(target=self._run, args=(capture,), name="camera reader", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """A read that hangs is left to end by itself, and releases the camera then."""
        self.ended = True
        self._thread.join(RELEASE_S)

    def _run(self, capture: cv2.VideoCapture) -> None:
        with suppress(cv2.error):
            while not self.ended and (pixels := capture.read()[1]) is not None:
                stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                self._wire.received("frame", f"stamp {stamp_s} s".encode())
                self._offer(Frame(cast(NDArray[np.uint8], pixels), stamp_s, self._wire.heard_s))
        self._offer(None)
        self.ended = True
        capture.release()

    def _offer(self, frame: Frame | None) -> None:
        with suppress(queue.Full):  # the gap in the stamps reports the loss
            self.frames.put_nowait(frame)


class _Camera(Driver):
    settings: CameraSettings
    mode: Mode | None = None  # known once it is open

    @abstractmethod
    def _is_own_kind(self, mode: Mode, pixels: NDArray[np.uint8]) -> bool:
        """Cameras that are named by number can swap at boot."""

    def _converted(self, frame: Frame) -> Frame:
        return frame

    def _connect(self, resources: ExitStack) -> Poll:
        device = self.settings.device
        self._place = device.find("video4linux") if isinstance(device, UsbIdentity) else device
        capture, name = open_camera(self._place, self.settings.width, self.settings.height)
        node = f"video{self._place}" if isinstance(self._place, int) else self._place
        self.wire.serial_number = serial_number_of("video4linux", node)
        self.mode = read_mode(capture)
        self.usual_rate_hz = min(self.mode.rate_hz, WANTED_RATE_HZ)
        reader, stream = _Reader(capture, self.wire), FrameStream()
        resources.callback(reader.stop)
        self._check(self.mode, self._settle(reader, stream).pixels)
        self.device_model = name or self.device_model

        def poll() -> list[Chunk]:
            if reader.ended and reader.frames.empty():
                raise DeviceError(Fault.ABSENT, f"The {self.device_model} is gone", "Plug it in again.")
            frames = [reader.frames.get() for _ in range(reader.frames.qsize())]
            return [chunk for frame in frames if frame for chunk in stream.feed(self._converted(frame))]

        return poll

    def _settle(self, reader: _Reader, stream: FrameStream) -> Frame:
        while True:
            try:
                frame = reader.frames.get(timeout=FIRST_FRAME_S)
            except queue.Empty:
                raise self._silent(FIRST_FRAME_S) from None
            if frame is None:
                raise busy(self._place)
            stream.feed(frame)
            if stream.settled:
                return frame

    def _check(self, mode: Mode, pixels: NDArray[np.uint8]) -> None:
        which = f"The camera {self.settings.device}"
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or max(pixels.shape) > LONGEST_SIDE_PX:
            cause = f"{which} gives {mode.fourcc} frames of shape {pixels.shape}"
            remedy = f"Set width and height to one of its 8-bit modes, of up to {LONGEST_SIDE_PX} pixels a side."
            raise DeviceError(Fault.PROTOCOL, cause, remedy)
        if not self._is_own_kind(mode, pixels):
            raise DeviceError(Fault.PROTOCOL, f"{which} is no {type(self).device_model}", NAME_IT)


class ColourCamera(_Camera):
    trait = "face"
    device_model = "colour camera"
    Settings = ColourCameraSettings

    def _is_own_kind(self, mode: Mode, pixels: NDArray[np.uint8]) -> bool:
        return mode.fourcc not in GREY_FORMATS


class InfraredCamera(_Camera):
    trait = "vein"
    device_model = "infrared camera"
    Settings = CameraSettings

    def _is_own_kind(self, mode: Mode, pixels: NDArray[np.uint8]) -> bool:
        return float((pixels[..., 0].astype(np.int16) - pixels[..., 2]).std()) < MOST_COLOUR_LEVELS

    def _converted(self, frame: Frame) -> Frame:
        return frame._replace(pixels=np.asarray(cv2.cvtColor(frame.pixels, cv2.COLOR_BGR2GRAY), np.uint8))
