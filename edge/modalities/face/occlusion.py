"""Names what covers an aligned face. The classifier has seen only synthetic occlusions, drawn over real faces."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from biostation.core.arrays import unpack_arrays
from biostation.core.samples import Arrays, Floats
from biostation.edge.modalities.face.alignment import LANDMARKS_PX, SIDE_PX, Pixels, resized
from biostation.edge.modalities.face.variation import misplaced, relit, smooth_field

SHIPPED_CLASSIFIER = Path(__file__).with_name("models") / "occlusion.npz"
CELLS = 14  # each way
INNER_CELLS = np.s_[4:, 2:12]  # leaves out the hair and the background
LEAST_PROBABILITY = 0.98  # beards and deep-set eyes are far more common at a desk than scarves and sunglasses
ROUNDS = 3  # of drawing each occlusion over each face
HIDDEN_UNITS = 48


class Occlusion(IntEnum):
    NONE = 0
    SUNGLASSES = 1
    SCARF = 2
    SIDE = 3


def find_occlusion(grey: Pixels, classifier: Arrays | None = None) -> Occlusion:
    weights = classifier or _shipped()
    hidden = np.maximum(_cues(grey) @ weights["hidden"] + weights["hidden_bias"], 0)
    logits = hidden @ weights["output"] + weights["output_bias"]
    odds = np.exp(logits - logits.max())
    return Occlusion(int(odds.argmax())) if odds.max() / odds.sum() >= LEAST_PROBABILITY else Occlusion.NONE


def train_classifier(uncovered: Sequence[Pixels]) -> Arrays:
    from sklearn.neural_network import MLPClassifier

    random = np.random.default_rng(0)
    cues, kinds = [], []
    for grey in [*uncovered, *(np.ascontiguousarray(face[:, ::-1]) for face in uncovered)] * ROUNDS:
        for kind in (Occlusion.NONE, *Occlusion):
            drawn = draw_occlusion(grey, kind, random)
            shifted = cv2.warpAffine(drawn, misplaced(0.6, random), grey.shape, borderMode=cv2.BORDER_REPLICATE)
            cues.append(_cues(relit(np.asarray(shifted), random)))
            kinds.append(int(kind))
    network = MLPClassifier((HIDDEN_UNITS,), alpha=0.1, early_stopping=True, random_state=0).fit(np.array(cues), kinds)
    names = ("hidden", "output", "hidden_bias", "output_bias")
    return dict(zip(names, [*network.coefs_, *network.intercepts_], strict=True))


def draw_occlusion(grey: Pixels, kind: Occlusion, random: np.random.Generator) -> Pixels:
    """A synthetic occlusion of random size, shade and texture over an aligned face."""
    y, x = np.mgrid[:SIDE_PX, :SIDE_PX] / SIDE_PX
    covered = np.zeros(grey.shape, dtype=bool)
    shade, texture = random.uniform(10, 220), random.uniform(0, 12)
    if kind is Occlusion.SUNGLASSES:
        shade, texture = random.uniform(0.03, 0.25) * float(np.median(grey[40:100, 30:82])), random.uniform(0, 4)
        half_width, half_height = random.uniform((0.125, 0.08), (0.16, 0.125))
        for eye_x, eye_y in LANDMARKS_PX[:2] / SIDE_PX:
            covered |= np.abs((x - eye_x) / half_width) ** 3 + np.abs((y - eye_y - 0.01) / half_height) ** 3 < 1
    elif kind is Occlusion.SCARF:
        covered = y > random.uniform(0.54, 0.7) + random.uniform(0, 0.6) * (x - 0.5) ** 2
    elif kind is Occlusion.SIDE:
        covered = (x - 0.5) * random.choice((-1, 1)) > random.uniform(0, 0.1) + random.normal(0, 0.1) * (y - 0.6)
    cloth = shade + texture * smooth_field(grey.shape, int(random.integers(4, 40)), random)
    return np.where(covered, np.clip(cloth, 0, 255), grey).astype(np.uint8)


def _cues(grey: Pixels) -> Floats:
    """Each cell's brightness, and the strength of its level and its upright edges, relative to the whole face's."""
    levels = resized(grey, 0.5).astype(np.float32)
    maps = [levels, np.abs(cv2.Sobel(levels, -1, 0, 1)), np.abs(cv2.Sobel(levels, -1, 1, 0))]
    cells = np.array([cv2.resize(each, (CELLS, CELLS), interpolation=cv2.INTER_AREA)[INNER_CELLS] for each in maps])
    return np.asarray(np.log(0.2 + cells / (cells.mean(axis=(1, 2), keepdims=True) + 1)).ravel())


@cache
def _shipped() -> Arrays:
    return unpack_arrays(SHIPPED_CLASSIFIER.read_bytes())
