"""The distance between two faces' surfaces, once one is laid on the other."""

from collections.abc import Sequence

import numpy as np

from biostation.core.samples import Arrays, DepthImage, Floats
from biostation.edge.kernels.height_maps import EMPTY_MM
from biostation.edge.kernels.icp import align
from biostation.edge.modalities.face3d import generic
from biostation.edge.modalities.face3d.grid import UNMOVED, is_seen
from biostation.edge.modalities.face3d.pose import Face
from biostation.edge.modalities.face3d.quality import assess, find_face
from biostation.edge.modalities.matcher import Features, Matcher

DEEPEST_MM = -95  # behind the tip of the nose; ears, neck and collar lie deeper
TOLERANCES_MM = np.array([10.0, 6, 5, 4, 4])
LARGEST_GAP_MM = 4.0  # a larger one, as from an open mouth or a hand, counts no more
LEAST_DISTANCE_MM = 0.3  # keeps the logarithm finite
GRAZING, SQUARE = 0.3, 0.7  # cosines of the angle at which the camera sees a cell: not trusted, and fully trusted
AMPLE_OVERLAP = 0.4  # of the whole face's weight; a frontal view has 0.8
STRANGER_GAP_MM = 2.3  # assumed for what is short of that, since a small patch would fit anyone
RARITY_WEIGHT = 0.3  # the logarithm of a face's distance to strangers grows about so with that to the generic face

_WEIGHTS = generic.oval(78, 98, -3) * (1 - 0.9 * generic.MOBILITY)  # forehead to chin
_AMPLE_WEIGHT = AMPLE_OVERLAP * float(_WEIGHTS.sum())


class SurfaceMatcher(Matcher[DepthImage]):
    name = "face3d-surface"
    sample_types = (DepthImage,)
    fewest_samples = 1

    def extract(self, sample: DepthImage) -> Features:
        face = find_face(sample)
        heights_mm = _without_depths(face.heights_mm)
        patch = generic.GRID.patch(heights_mm, _WEIGHTS * _trust(face))
        arrays = {
            "patch": patch,
            # Where one side was hidden, the other side's mirror image stands in for it.
            "surface": np.where(is_seen(heights_mm), heights_mm, heights_mm[:, ::-1]).astype(np.float16),
            "rarity": np.array(_log_distance(patch, _without_depths(generic.HEIGHTS_MM)), np.float32),
        }
        return Features(arrays, *assess(face))

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        return {name: np.stack([sample.arrays[name] for sample in samples]) for name in ("surface", "rarity")}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        return np.array([_score(template, probe.arrays) for template in templates])


def _trust(face: Face) -> Floats:
    """Depth is biased where the camera grazes the skin, as on the far cheek of a turned head.

    The slopes are the generic face's, since measured ones are wrong in just those places.
    """
    return np.asarray(np.interp(np.tensordot(face.to_camera, generic.NORMALS, 1), [GRAZING, SQUARE], [0, 1]))


def _without_depths(heights_mm: Floats) -> Floats:
    return np.where(heights_mm > DEEPEST_MM, heights_mm, EMPTY_MM)


def _score(template: Arrays, probe: Arrays) -> float:
    """Closeness counts for less between ordinary faces, which are close to everyone.

    It is the mean over the enrolled surfaces: the best of them would rise with their number, for impostors too.
    """
    distances = [_log_distance(probe["patch"], surface) for surface in template["surface"]]
    return float(RARITY_WEIGHT * (probe["rarity"] + template["rarity"].mean()) - np.mean(distances))


def _log_distance(patch: Floats, surface_mm: Floats) -> float:
    (pose,), (gaps_mm,) = align(patch, surface_mm, generic.GRID.cell_mm, UNMOVED[None], TOLERANCES_MM)
    weights = patch[6] * is_seen(gaps_mm)
    total_mm = weights @ np.minimum(np.abs(gaps_mm * (pose[2, :3] @ patch[3:6])), LARGEST_GAP_MM)
    shortfall = max(0.0, _AMPLE_WEIGHT - weights.sum())
    distance_mm = (total_mm + shortfall * STRANGER_GAP_MM) / (weights.sum() + shortfall)
    return float(np.log(max(distance_mm, LEAST_DISTANCE_MM)))
