"""What the client sees of their own sample while they give it."""

import base64
import math
import time
from collections import deque
from contextlib import suppress
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Audio, DepthImage, Image, Motion, PenTrace, Sample

# No fingerprint or vein picture is shown: anyone in the queue could photograph it.
PREVIEWED_TRAITS = frozenset({"signature", "voice", "gait", "face", "face3d"})
PICTURE_HEIGHT_PX = 360
PICTURE_EVERY_S = 0.06
NEAR_MM, FAR_MM = 300, 1300
QUIETEST_DB = -60
BRISK_MOVEMENT_G = 0.5
MOST_WAITING = 256

Preview: TypeAlias = dict[str, Any]


class Previewer:
    """A tap's listener. It does its work on the tap's thread, and keeps little."""

    def __init__(self) -> None:
        self._waiting: deque[Preview] = deque(maxlen=MOST_WAITING)
        self._pictured_s = -math.inf

    def __call__(self, sample: Sample) -> None:
        match sample:
            case PenTrace():
                self._waiting.append({"points": np.column_stack([sample.position, sample.stroke]).round(3).tolist()})
            case Audio():
                loudness_db = 20 * math.log10(max(float(sample.waveform.std()), 1e-9))
                self._show_level(1 - loudness_db / QUIETEST_DB)
            case Motion():
                self._show_level(np.abs(np.linalg.norm(sample.acceleration_g, axis=1) - 1).max() / BRISK_MOVEMENT_G)
            case Image() | DepthImage() if time.monotonic() - self._pictured_s >= PICTURE_EVERY_S:
                self._pictured_s = time.monotonic()
                picture = _jpeg(sample.pixels if isinstance(sample, Image) else _shaded(sample))
                self._waiting.clear()
                self._waiting.append({"jpeg": picture})

    def take(self) -> list[Preview]:
        taken = []
        with suppress(IndexError):
            for _ in range(MOST_WAITING):
                taken.append(self._waiting.popleft())
        return taken

    def _show_level(self, level: float) -> None:
        self._waiting.append({"level": round(float(np.clip(level, 0, 1)), 2)})


def _shaded(frame: DepthImage) -> NDArray[np.uint8]:
    nearness = np.interp(frame.depth_mm, (NEAR_MM, FAR_MM), (255, 0))
    return np.where(frame.depth_mm > 0, nearness, 0).astype(np.uint8)


def _jpeg(pixels: NDArray[np.uint8]) -> str:
    scale = min(1, PICTURE_HEIGHT_PX / len(pixels))
    _, encoded = cv2.imencode(".jpg", cv2.resize(pixels, None, fx=scale, fy=scale), [cv2.IMWRITE_JPEG_QUALITY, 80])
    return base64.b64encode(encoded.tobytes()).decode()
