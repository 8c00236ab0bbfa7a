"""A face as Gabor responses or as pixels, with less trust in what is covered."""

from dataclasses import dataclass

import cv2
import numpy as np

from biostation.core.samples import Floats, Image
from biostation.edge.fusion.attempts import Flags
from biostation.edge.modalities.face.alignment import LANDMARKS_PX, SIDE_PX, Pixels, align, to_grey
from biostation.edge.modalities.face.descriptors import GABOR_CROP, GABOR_SIDE_PX, gabor_bank, gabor_view
from biostation.edge.modalities.face.embedding import EmbeddingMatcher, unit
from biostation.edge.modalities.face.occlusion import Occlusion, find_occlusion
from biostation.edge.modalities.face.quality import assess

COVERED_TRUST = 0.2
CLEAR, COVERED = 1, 2  # the watershed's labels; it leaves -1 on the line between them
OUTER_EYES = np.s_[40:64, 22:42], np.s_[40:64, 70:90]  # in the aligned frame


@dataclass(frozen=True, eq=False, repr=False)
class FaceVector:
    values: Floats
    trust: Floats | float = 1.0


def face_vectors(image: Image, matcher: EmbeddingMatcher) -> dict[str, FaceVector]:
    """Three views: "gabor", "eigenface" and the matcher's own "embedding". Raises TryAgain for an unusable picture."""
    face = align(image.pixels, matcher.locate(image.pixels))
    assess(face)
    grey = to_grey(face.pixels)
    return covered_views(grey, find_occlusion(grey)) | {"embedding": FaceVector(unit(matcher.embed(face)))}


def covered_views(grey: Pixels, kind: Occlusion) -> dict[str, FaceVector]:
    """Of an aligned face, the views in which each value has its place, and so can be covered."""
    covered = occlusion_mask(grey, kind)
    return {"gabor": _gabor_vector(grey, covered), "eigenface": _pixel_vector(grey, covered)}


def view_for(method: str) -> str:
    return next((view for view in ("gabor", "eigenface") if view in method), "embedding")


def occlusion_mask(grey: Pixels, kind: Occlusion) -> Flags:
    """The covered pixels of an aligned face. Watershed floods from where this kind always lies and never does."""
    if kind is Occlusion.NONE:
        return np.zeros(grey.shape, dtype=bool)
    seeds = np.select(_seeds(grey, kind), (COVERED, CLEAR)).astype(np.int32)
    picture = cv2.cvtColor(np.pad(grey, 1, "edge"), cv2.COLOR_GRAY2BGR)  # OpenCV gives up the outermost pixels
    return np.asarray(cv2.watershed(picture, np.pad(seeds, 1))[1:-1, 1:-1] != CLEAR)


def _gabor_vector(grey: Pixels, covered: Flags) -> FaceVector:
    """14 filters, at every second row and column of 64 x 64."""
    strengths = np.sqrt(gabor_bank().magnitudes(gabor_view(grey)))
    trust = _trust(covered, strengths.shape[1])
    return FaceVector(strengths.ravel(), np.tile(trust, len(strengths)))


def _pixel_vector(grey: Pixels, covered: Flags) -> FaceVector:
    """64 x 64 levels for eigenfaces. What is in view sets their brightness and contrast."""
    levels, trust = _cropped(grey, GABOR_SIDE_PX), _trust(covered, GABOR_SIDE_PX)
    in_view = levels[trust == trust.max()]
    return FaceVector((levels - in_view.mean()) / (in_view.std() + 1), trust)


def _seeds(grey: Pixels, kind: Occlusion) -> list[Flags]:
    """What is surely covered, and what is surely not."""
    y, x = np.mgrid[:SIDE_PX, :SIDE_PX] / SIDE_PX
    if kind is Occlusion.SUNGLASSES:
        from_eye = np.min([np.hypot(x - at[0], 1.3 * (y - at[1])) for at in LANDMARKS_PX[:2] / SIDE_PX], axis=0)
        return [from_eye < 0.08, from_eye > 0.2]
    if kind is Occlusion.SCARF:
        return [y > 0.8, y < 0.52]
    left, right = (grey[eye].std() for eye in OUTER_EYES)
    outward = x - 0.5 if right < left else 0.5 - x  # the eye in view has more contrast than what hides the other
    return [outward > 0.2, outward < -0.05]


def _trust(covered: Flags, side_px: int) -> Floats:
    return np.where(_cropped(covered, side_px) > 0, np.float32(COVERED_TRUST), np.float32(1))


def _cropped(picture: Pixels | Flags, side_px: int) -> Floats:
    crop = picture[GABOR_CROP].astype(np.float32)
    return np.asarray(cv2.resize(crop, (side_px, side_px), interpolation=cv2.INTER_AREA), np.float32).ravel()
