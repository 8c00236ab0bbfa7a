"""A presented picture, as a grey sensor sees it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.errors import InputError
from biostation.core.samples import Image


def grey_pixels(image: Image) -> NDArray[np.uint8]:
    if not image.pixels.size:
        raise InputError("The picture is empty", "Present another one.")
    return image.pixels if image.pixels.ndim == 2 else np.asarray(cv2.cvtColor(image.pixels, cv2.COLOR_BGR2GRAY))
