"""Pictures and depth maps: JPEG, PNG, TIFF and BMP."""

import io
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray

from biostation.core.errors import InputError
from biostation.core.files.content import read_bytes
from biostation.core.samples import DepthImage, Image

FORMATS = ("JPEG", "PNG", "TIFF", "BMP")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp")
MOST_MEGABYTES = 200
MOST_MEGAPIXELS = 64
SCANNER_DPI = (250, 2400)  # outside this, the figure is an editor's default (72, 96) and not a measurement

_DEEP_MODES = ("I", "I;16", "I;16L", "I;16B", "F")


def read_image(path: Path) -> Image:
    picture = _open(path)
    dpi = float(picture.info.get("dpi", (0,))[0])
    return Image(_pixels(picture), dpi if SCANNER_DPI[0] <= dpi <= SCANNER_DPI[1] else None)


def read_depth(path: Path) -> DepthImage:
    picture = _open(path)
    if picture.mode not in _DEEP_MODES:
        raise InputError(f"{path}: an 8-bit picture is not a depth map", "Use a 16-bit PNG or TIFF in millimetres.")
    depth_mm = _levels(picture)
    if 0 < depth_mm.max() < 20:
        raise InputError(f"{path}: the depths look like metres", "Give them in millimetres.")
    return DepthImage(depth_mm)


def _open(path: Path) -> PIL.Image.Image:
    content = read_bytes(path, MOST_MEGABYTES)
    too_large = InputError(f"{path}: the picture has more than {MOST_MEGAPIXELS} megapixels", "Scale it down.")
    try:
        with warnings.catch_warnings(action="ignore"):  # about odd metadata, and sizes that are refused here anyway
            picture = PIL.Image.open(io.BytesIO(content), formats=FORMATS)
            if picture.width * picture.height > MOST_MEGAPIXELS * 1e6:
                raise too_large
            PIL.ImageOps.exif_transpose(picture, in_place=True)
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, TypeError):  # Pillow's decoders raise each of these for damaged data
        cause = f"{path}: not a picture, or damaged or cut off"
        raise InputError(cause, "Save it again as JPEG, PNG, TIFF or BMP.") from None
    return picture


def _levels(picture: PIL.Image.Image) -> NDArray[np.float32]:
    levels = np.array(picture, dtype=np.float32)
    levels[~np.isfinite(levels) | (levels < 0)] = 0
    return levels


def _pixels(picture: PIL.Image.Image) -> NDArray[np.uint8]:
    if picture.mode in _DEEP_MODES:
        levels = _levels(picture)
        # Sensors fill 8, 10, 12 or 14 of the 16 bits, and floating-point pictures end at 1.
        brightest = float(levels.max())
        white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if brightest <= 2**bits - 1), brightest)
        return np.array(np.rint(levels * (255 / white)), dtype=np.uint8)
    if picture.has_transparency_data:
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    if picture.mode in ("1", "L"):
        return np.array(picture.convert("L"))
    bgr = np.frombuffer(bytearray(picture.convert("RGB").tobytes("raw", "BGR")), dtype=np.uint8)
    return bgr.reshape(picture.height, picture.width, 3)
