"""A depth camera before a flat wall at measured distances: its scale, offset, flatness and noise."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from biostation.calibration.sensors.procedure import Bench, Fit, Procedure, Source, Step, all_pass, points
from biostation.core.errors import InputError
from biostation.core.files.images import read_depth
from biostation.core.samples import DepthImage, Floats
from biostation.drivers.corrections import Check, Series
from biostation.drivers.corrections.frames import DepthCorrection
from biostation.edge.modalities.face3d.camera import FEWEST_PIXELS_A_SIDE, Frame

DISTANCES_MM = (400, 600, 800, 1000)  # where faces are
FEWEST_DISTANCES, LEAST_SPAN_MM = 3, 300
NEAR_SHARE = 0.12  # of the distance; a frame that is farther off shows something else
LEAST_FILLED = 0.5
MOST_FRAMES = 4
PATCHES = (8, 8)  # the wall is averaged over these, to tell its shape from its noise

MEASURE = "Measure from the camera's front glass to the wall, along its line of sight, and repeat."
MATT = (
    "Use a flat, matt wall out of the sun and clean the camera's glass. If it stays, run the maker's own calibration."
)


@dataclass(frozen=True)
class FaceWall(Step):
    distance_mm: float


@dataclass(frozen=True)
class Wall:
    distance_mm: float  # along the optical axis
    tilt_deg: float
    bow_mm: float
    noise_mm: float
    filled: float


class DepthProcedure(Procedure):
    kind = "depth"

    def live(self, bench: Bench) -> Fit:
        prompt = "Aim the camera squarely at a flat wall or board, {} mm from its front glass."
        return fit_depth({mm: _wall(bench.watch(FaceWall(prompt.format(mm), 3, mm)), mm) for mm in DISTANCES_MM})

    def from_files(self, sources: Sequence[Source]) -> Fit:
        walls = {}
        for source in sources:
            if not (stated := re.fullmatch(r"(\d{3,4}(?:\.\d+)?) ?(?:mm)?", source.label)):
                raise InputError(f"{source.path}: its distance is not given", "Give it in mm: --from 600=wall.png.")
            frames = source.samples(DepthImage, read_depth, (".png", ".tif", ".tiff"))
            walls[float(stated[1])] = _wall(frames, float(stated[1]))
        return fit_depth(walls)


def fit_depth(seen: Mapping[float, Wall | None]) -> Fit:
    walls = {mm: wall for mm, wall in seen.items() if wall}
    true_mm, read_mm = np.array(list(walls)), np.array([wall.distance_mm for wall in walls.values()])
    span_mm, wider = np.ptp(true_mm) if walls else 0, f"Include both {DISTANCES_MM[0]} and {DISTANCES_MM[-1]} mm."
    checks = [
        Check(name="distances with a wall", value=len(walls), least=max(FEWEST_DISTANCES, len(seen)), remedy=MEASURE),
        Check(name="span of the distances", value=span_mm, unit="mm", least=LEAST_SPAN_MM, remedy=wider),
    ]
    if not all_pass(checks):
        return Fit("plane", checks)
    scale, offset_mm = np.polyfit(read_mm, true_mm, 1)
    errors_mm = scale * read_mm + offset_mm - true_mm
    tilt_deg, filled = max(wall.tilt_deg for wall in walls.values()), min(wall.filled for wall in walls.values())
    bow, noise = 100 * np.max([(wall.bow_mm / mm, wall.noise_mm / mm) for mm, wall in walls.items()], axis=0)
    checks += [
        Check(name="tilt of the wall", value=tilt_deg, unit="deg", most=10, remedy="Aim squarely at the wall."),
        Check(name="pixels with a reading", value=100 * filled, unit="%", least=95, remedy=MATT),
        Check(name="bow of the plane", value=bow, unit="% of distance", most=0.3, most_drift=0.1, remedy=MATT),
        Check(name="noise", value=noise, unit="% of distance", most=0.6, most_drift=0.2, remedy=MATT),
        Check(name="scale", value=scale, least=0.92, most=1.08, most_drift=0.01, remedy=MEASURE),
        Check(name="offset", value=offset_mm, unit="mm", least=-30, most=30, most_drift=8, remedy=MEASURE),
        Check(name="error in distance", value=np.abs(errors_mm).max(), unit="mm", most=4, remedy=MEASURE),
    ]
    errors = {"raw": points(true_mm, read_mm - true_mm), "corrected": points(true_mm, errors_mm)}
    plot = Series(title="Distance to a wall", x_label="distance (mm)", y_label="error (mm)", points=errors, joined=True)
    return Fit("plane", checks, DepthCorrection(scale=scale, offset_mm=offset_mm), [plot])


def _wall(images: Iterable[DepthImage], stated_mm: float) -> Wall | None:
    middles = (_middle(image) for image in images if min(image.depth_mm.shape) >= FEWEST_PIXELS_A_SIDE)
    near = (each for each in middles if np.mean(np.abs(each.depth_mm / stated_mm - 1) < NEAR_SHARE) >= LEAST_FILLED)
    planes = [list(vars(_plane(frame)).values()) for frame in islice(near, MOST_FRAMES)]
    return Wall(*np.median(planes, axis=0)) if planes else None


def _middle(image: DepthImage) -> Frame:
    """The middle half of the frame, where faces are."""
    rows, columns = (slice(side // 4, 3 * side // 4) for side in image.depth_mm.shape)
    return Frame.of(image).part(rows, columns, step=2)


def _plane(frame: Frame) -> Wall:
    seen = frame.depth_mm > 0
    x, y, z = frame.points_mm(seen).astype(float)
    # On a plane, the inverse of the depth is linear in the pixel's place, which has no noise.
    rays = np.column_stack([x / -z, y / -z, np.ones(len(z))])
    normal = np.linalg.lstsq(rays, 1 / -z)[0]
    off_plane_mm: Floats = np.zeros(seen.shape, np.float32)
    off_plane_mm[seen] = -z - 1 / (rays @ normal)
    bow_mm = np.asarray(cv2.resize(off_plane_mm, PATCHES, interpolation=cv2.INTER_AREA)).std()
    noise_mm = np.sqrt(max(off_plane_mm[seen].var() - bow_mm**2, 0))
    return Wall(1 / normal[2], np.degrees(np.arctan2(np.hypot(*normal[:2]), normal[2])), bow_mm, noise_mm, seen.mean())
