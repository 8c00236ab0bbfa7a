"""Cuts what may be the client's head out of a scene with shoulders, hands, walls and bystanders."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from biostation.core.errors import TryAgain
from biostation.core.samples import Floats
from biostation.edge.modalities.face3d.camera import Frame

NEAREST_MM, FURTHEST_MM = 250, 1200
POINT_SPACING_MM = 2.0
COARSE_FOCAL_PX = 110  # objects are found at about 6 mm a pixel
COARSE_SIDE_PX = 400  # bounds the work on a huge frame
EDGE_SHARE = 0.08  # of the distance: a step this deep across three coarse pixels parts two objects
STEEPEST_STEP_MM = 30  # across three points; more is a stray reading between the head and what is behind it
SMALLEST_OBJECT_MM2 = 6000
WIDEST_TOP_MM = 600  # a wall, a desk or a door is wider
WIDEST_CUT_TOP_MM = 380  # if the frame cuts it off; wider is a chest, with the head out of view
MOST_OFF_AXIS_DEG = 32
TOP_MM = 240  # of an object: where its head would be
HEAD_REACH_MM = (150, 170, 140)  # from the head's middle: sideways, up or down, and in depth
BYSTANDER_MM = 350  # behind the nearest object
MOST_OBJECTS, MOST_HEADS = 12, 3

FACE_HINT = "Face the camera from about an arm's length, with nothing in front of your face."
BACK_HINT = "Move back a little from the camera."
CLOSER_HINT = "Come closer to the camera."

NEIGHBOURS = np.ones((3, 3), np.uint8)


class NobodyThere(TryAgain):
    """The scene is empty, as between two clients."""

    def __init__(self, cause: str = "nobody is in front of the depth camera", remedy: str = FACE_HINT) -> None:
        super().__init__(cause, remedy)


@dataclass(frozen=True, eq=False, repr=False)
class Head:
    points_mm: Floats  # (3, n) around its middle, about POINT_SPACING_MM apart, with z toward the camera
    middle_mm: Floats  # in the camera's axes

    @property
    def distance_mm(self) -> float:
        return float(-self.middle_mm[2])


def possible_heads(frame: Frame) -> Iterator[Head]:
    """The tops of the nearest objects, nearest first, as a raised hand may be before the head. Raises TryAgain."""
    step = max(1, round(frame.focal_px / COARSE_FOCAL_PX), max(frame.depth_mm.shape) // COARSE_SIDE_PX)
    middles = sorted(_object_tops(frame.part(slice(None), slice(None), step)), key=lambda middle: -middle[2])
    if not middles:
        raise NobodyThere
    nearest_mm = -middles[0][2]
    if nearest_mm < NEAREST_MM:
        raise TryAgain("the face is too near the depth camera", BACK_HINT)
    if nearest_mm > FURTHEST_MM:
        raise TryAgain("the face is too far from the depth camera", CLOSER_HINT)
    for middle in middles[:MOST_HEADS]:
        if -middle[2] <= min(nearest_mm + BYSTANDER_MM, FURTHEST_MM):
            points_mm = _points_around(frame, middle)
            if points_mm.size:
                yield Head(_seen_squarely(points_mm, middle), middle)


def _object_tops(coarse: Frame) -> Iterator[Floats]:
    """The middle of the top of each object that is before the camera and of about the size of a head."""
    depth_mm = np.asarray(cv2.medianBlur(coarse.depth_mm, 3), np.float32)
    coarse = Frame(depth_mm, coarse.focal_px, coarse.centre_px)
    solid = (depth_mm > 0) & (_step_mm(depth_mm) < EDGE_SHARE * np.maximum(depth_mm, 2 * NEAREST_MM))
    _, labels = cv2.connectedComponents(solid.astype(np.uint8), connectivity=4)
    areas_mm2 = np.bincount(labels.ravel(), (solid * depth_mm**2).ravel()) / coarse.focal_px**2
    largest = np.argsort(-areas_mm2)[:MOST_OBJECTS]
    for label in largest[areas_mm2[largest] > SMALLEST_OBJECT_MM2]:
        points_mm = coarse.points_mm(labels == label)
        top_mm = points_mm[:, points_mm[1] < points_mm[1].min() + TOP_MM]
        middle = np.median(top_mm, axis=1)
        off_axis_deg = np.degrees(np.arctan2(np.hypot(*middle[:2]), -middle[2]))
        width_mm, _, thickness_mm = np.ptp(top_mm, axis=1)
        is_chest = label in labels[0] and width_mm > WIDEST_CUT_TOP_MM
        is_wall = np.hypot(width_mm, thickness_mm) > WIDEST_TOP_MM
        if off_axis_deg < MOST_OFF_AXIS_DEG and (-middle[2] < NEAREST_MM or not (is_chest or is_wall)):
            yield middle


def _step_mm(depth_mm: Floats) -> Floats:
    """The range of the readings around each pixel."""
    readings = np.where(depth_mm > 0, depth_mm, np.float32(np.inf))
    return np.asarray(cv2.dilate(depth_mm, NEIGHBOURS) - cv2.erode(readings, NEIGHBOURS))


def _points_around(frame: Frame, middle: Floats) -> Floats:
    """At one spacing whatever the camera and the distance, so that the number of points measures area."""
    x_mm, y_mm, distance_mm = float(middle[0]), float(middle[1]), float(-middle[2])
    across_mm, along_mm, deep_mm = HEAD_REACH_MM
    left, top = frame.pixel_of(x_mm - across_mm, y_mm - along_mm, distance_mm)
    right, bottom = frame.pixel_of(x_mm + across_mm, y_mm + along_mm, distance_mm)
    focal_px = distance_mm / POINT_SPACING_MM
    window = frame.part(slice(top, bottom + 2), slice(left, right + 2), max(1, int(frame.focal_px / focal_px / 2)))
    near = (np.abs(window.depth_mm - distance_mm) < deep_mm).astype(np.float32)
    zoom = focal_px / window.focal_px
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    total, share = (
        cv2.resize(layer, None, fx=zoom, fy=zoom, interpolation=method) for layer in (window.depth_mm * near, near)
    )
    depth_mm = np.asarray(total / np.maximum(share, 0.5) * (share > 0.5), np.float32)
    x, y = ((centre + 0.5) * zoom - 0.5 for centre in window.centre_px)
    return Frame(depth_mm, focal_px, (x, y)).points_mm((depth_mm > 0) & (_step_mm(depth_mm) < STEEPEST_STEP_MM))


def _seen_squarely(points_mm: Floats, middle: Floats) -> Floats:
    """Turned as if the camera pointed at the middle: a head at the frame's edge is seen from the side."""
    back = -middle / np.linalg.norm(middle)
    right = np.array([back[2], 0, -back[0]]) / np.hypot(back[2], back[0])
    return np.array([right, np.cross(back, right), back], np.float32) @ (points_mm - middle[:, None])
