"""Control requests as seen in a trace of the maker's software. The bytes are observed; their names are guesses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

VENDOR, PRODUCT = 0x04C5, 0x1084
BULK_OUT, BULK_IN = 0x01, 0x82
WIDTH_PX, HEIGHT_PX = 640, 480
IMAGE_BYTES = WIDTH_PX * HEIGHT_PX
MASKED = slice(120 * WIDTH_PX, 360 * WIDTH_PX)
IN_RANGE = range(40, 51)  # of each of the four distances; 0 is no hand

LAMP, PART_NUMBER, KEY, PICTURE, DISTANCES, CALIBRATION = 0x27, 0x28, 0x35, 0x44, 0x58, 0xF6
UNECHOED = (PART_NUMBER, CALIBRATION)  # every other reply starts with its request's code


class Request(NamedTuple):
    code: int
    value: int = 0
    index_: int = 0
    length: int = 3


GREETING = (
    Request(0xA0),
    Request(0x29, length=4),
    Request(0x66),
    Request(0xA3, length=4),
    Request(PART_NUMBER, 0, 0x15, 21),
    Request(0x29, 1, 4, 4),
)
EXPECT_MASK = Request(0x36)
AFTER_MASK = (
    Request(0x29, 1, 0, 4),
    Request(CALIBRATION, 9, 0, 168),
    Request(CALIBRATION, 8, 0, 152),
    Request(CALIBRATION, 7, 0, 302),
    Request(LAMP, 0, 0, 6),
    *(Request(LAMP, lamp, 0, 8) for lamp in range(0x5, 0xD)),
)
LAMPS_ON = (Request(LAMP, 7, 1, 8), Request(LAMP, 8, 1, 8), Request(LAMP, 0, 1, 6))
STOP = (Request(LAMP, 7, 0, 8), Request(LAMP, 8, 0, 8), Request(LAMP, 0, 0, 6), Request(0x45))

SPOT_WINDOW = Request(0x4D, 0x78, 0xF0, 5)
FIRST_DISTANCES = Request(DISTANCES, 0xFFCE, 0xF0F, 56)
NEXT_DISTANCES = Request(DISTANCES, 0, 0xF0F, 56)

EXPOSE = (
    *(Request(0x4E, value) for value in range(4)),
    Request(0x46, 0x5D0),
    Request(0x47, 0x10),
    Request(0x49, 0x100),
    Request(0x4A, 0x78, 0xF0, 5),
    Request(0x46, 0xC8, 3),
    Request(0x47, 0x10, 3),
    Request(0x49, 0x100, 3),
    Request(0x42, 0x100, 2),
    Request(0x43),
    Request(0x4A, 0, 0x1E0, 5),
)
VEIN_PICTURE = Request(PICTURE, 0, 0, 6)
DARK_PICTURE = Request(PICTURE, 0, 1, 6)
SPOT_PICTURE = Request(PICTURE, 3, 2, 6)
PICTURE_BYTES = {VEIN_PICTURE: IMAGE_BYTES, DARK_PICTURE: IMAGE_BYTES, SPOT_PICTURE: IMAGE_BYTES // 2}


def distances(reply: bytes) -> bytes:
    return reply[2:6]


def padded(mask: bytes, key: bytes) -> bytes:
    """The mask as it travels, and back. The key's halves fill alternate rows."""
    pad = (key[:8] * (WIDTH_PX // 8) + key[8:] * (WIDTH_PX // 8)) * (HEIGHT_PX // 2)
    return (np.frombuffer(mask, np.uint8) ^ np.frombuffer(pad, np.uint8)).tobytes()


def masked(picture: bytes, mask: bytes) -> NDArray[np.uint8]:
    """The vein picture as it travels, and back. Only its middle rows change."""
    pixels = np.frombuffer(picture, np.uint8).copy()
    pixels[MASKED] ^= np.frombuffer(mask, np.uint8, MASKED.stop - MASKED.start)
    return pixels.reshape(HEIGHT_PX, WIDTH_PX)
