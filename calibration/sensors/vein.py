"""A vein sensor before a plain white card: the evenness of its light, its exposure and its dead pixels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from numpy.polynomial.chebyshev import chebval2d, chebvander2d
from numpy.typing import NDArray

from biostation.calibration.sensors.procedure import Bench, Fit, Procedure, Source, Step, all_pass, points
from biostation.core.errors import InputError
from biostation.core.files.images import IMAGE_SUFFIXES, read_image
from biostation.core.samples import Floats, Image
from biostation.drivers.corrections import Check, Series
from biostation.drivers.corrections.frames import VeinCorrection
from biostation.edge.modalities.vein.quality import CLIPPED_LEVEL

MOST_FRAMES = 20
SIDE_RANGE_PX = (64, 4096)
WITH_CARD = 0.9  # of the brightest frame's level
DEAD_SHARE = 0.2  # by which a pixel differs from those round it
PATCHES = (32, 24)
DEGREE = 6  # follows lamps and lens, but not the card's grain or a speck of dust

EXPOSURE = "Hold the card where a hand goes, out of the sun, and set the camera's exposure or its lamps."
EVEN = "Use a clean, matt card that fills the whole picture, and clean the sensor's window."


@dataclass(frozen=True)
class ShowCard(Step):
    pass


class VeinProcedure(Procedure):
    kind = "vein"

    def live(self, bench: Bench) -> Fit:
        first = _card(bench.watch(ShowCard("Hold a plain white card where a hand goes, filling the picture.", 4)))
        return fit_flat_field(first, _card(bench.watch(ShowCard("Turn the card half round, and hold it again.", 4))))

    def from_files(self, sources: Sequence[Source]) -> Fit:
        images = (each for source in sources for each in source.samples(Image, read_image, IMAGE_SUFFIXES))
        taken = list(islice(images, 2 * MOST_FRAMES))
        _require_one_size(taken)
        return fit_flat_field(_card(taken[: len(taken) // 2]), _card(taken[len(taken) // 2 :]))


def fit_flat_field(first: NDArray[np.uint8] | None, second: NDArray[np.uint8] | None) -> Fit:
    """The first picture is fitted, and the second shows how well. A pixel is dead if it is so in both."""
    taken, remedy = sum(card is not None for card in (first, second)), "Show the card twice, where a hand goes."
    checks = [Check(name="pictures of the card", value=taken, least=2, remedy=remedy)]
    if first is None or second is None:
        return Fit("flat field", checks)
    height, width = first.shape
    level = np.median(first[height // 3 : -height // 3, width // 3 : -width // 3])
    clipped = np.mean(cv2.medianBlur(first, 5) >= CLIPPED_LEVEL)
    dead = np.argwhere(_stands_out(first) & _stands_out(second))[:, ::-1]
    checks += [
        Check(name="exposure", value=level, unit="of 255", least=80, most=240, most_drift=25, remedy=EXPOSURE),
        Check(name="over-exposed", value=100 * clipped, unit="%", most=0.5, remedy=EXPOSURE),
        Check(
            name="dead pixels", value=len(dead), most=first.size // 1000, most_drift=20, remedy="Replace the sensor."
        ),
    ]
    if not all_pass(checks):
        return Fit("flat field", checks)

    correction = VeinCorrection(size_px=(width, height), shading=_shading(first).tolist(), dead_px=dead.tolist())
    raw, corrected = _patches(second), _patches(correction.apply(Image(second)).pixels)
    darkest, lamps = 100 / correction.gain.max(), f"{EVEN} If it stays, a lamp has failed."
    checks += [
        Check(name="light at the darkest", value=darkest, unit="% of centre", least=35, most_drift=8, remedy=lamps),
        Check(name="unevenness before", value=_unevenness(raw), unit="%"),
        Check(name="unevenness after", value=_unevenness(corrected), unit="%", most=5, remedy=EVEN),
    ]
    across, middle = (np.arange(PATCHES[0]) + 0.5) * width / PATCHES[0], PATCHES[1] // 2
    rows = {"raw": points(across, raw[middle]), "corrected": points(across, corrected[middle])}
    plot = Series(title="Light across the card", x_label="x (px)", y_label="level", points=rows, joined=True)
    return Fit("flat field", checks, correction, [plot])


def _require_one_size(images: Sequence[Image]) -> None:
    sizes, (shortest, longest) = {image.pixels.shape[:2] for image in images}, SIDE_RANGE_PX
    if len(sizes) > 1 or not all(shortest <= side <= longest for size in sizes for side in size):
        cause = f"The pictures are not all of one size, with {shortest} to {longest} pixels a side"
        raise InputError(cause, "Give the sensor's own pictures, uncropped.")


def _card(images: Iterable[Image]) -> NDArray[np.uint8] | None:
    """The mean of the frames that show the card, which are the brightest."""
    frames = [_grey(image) for image in islice(images, MOST_FRAMES)]
    if not frames:
        return None
    least = WITH_CARD * max(frame.mean() for frame in frames)
    return np.asarray(np.rint(np.mean([frame for frame in frames if frame.mean() >= least], axis=0)), np.uint8)


def _grey(image: Image) -> NDArray[np.uint8]:
    return image.pixels if image.pixels.ndim == 2 else np.asarray(cv2.cvtColor(image.pixels, cv2.COLOR_BGR2GRAY))


def _stands_out(card: NDArray[np.uint8]) -> NDArray[np.bool_]:
    around = np.asarray(cv2.medianBlur(card, 5), float)
    too_bright = (card >= CLIPPED_LEVEL) & (around < 0.95 * CLIPPED_LEVEL)  # a bright card leaves no room for a fifth
    return np.asarray((np.abs(card - around) > DEAD_SHARE * np.maximum(around, 50)) | too_bright)


def _patches(card: NDArray[np.uint8]) -> Floats:
    return np.asarray(cv2.resize(cv2.medianBlur(card, 3).astype(np.float32), PATCHES, interpolation=cv2.INTER_AREA))


def _shading(card: NDArray[np.uint8]) -> Floats:
    across, down = np.meshgrid(*((2 * np.arange(count) + 1) / count - 1 for count in PATCHES))
    terms = chebvander2d(down.ravel(), across.ravel(), (DEGREE, DEGREE))
    shading = np.linalg.lstsq(terms, np.log(_patches(card).clip(1)).ravel())[0].reshape(DEGREE + 1, -1)
    shading[0, 0] -= chebval2d(0, 0, shading)  # the centre keeps its level
    return np.asarray(shading)


def _unevenness(patches: Floats) -> float:
    return float(100 * np.abs(patches / np.maximum(np.median(patches), 1) - 1).max())
