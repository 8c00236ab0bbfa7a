"""A presented picture, as a grey sensor sees it."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.errors import InputError
from biostation.core.samples import Image


def grey_pixels(image: Image) -> NDArray[np.uint8]:
    if not image.pixels.size:
        raise InputError("The picture is empty", "Present another one.")
    return image.pixels if image.pixels.ndim == 2 else np.asarray(cv2.cvtColor(image.pixels, cv2.COLOR_BGR2GRAY))


def altered_view(view: bytes, width_px: int, change: Callable[[Any], Any]) -> bytes:
    """For a byte to a pixel, and a change to an Image."""
    return bytes(change(Image(np.frombuffer(view, np.uint8).reshape(-1, width_px))).pixels.tobytes())
