"""Fits a lens to views of the board, and one camera to another."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from cv2.typing import MatLike

from biostation.calibration.sensors.camera.board import Board, View
from biostation.calibration.sensors.procedure import Fit, all_pass, points
from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.drivers.corrections import Check, Series
from biostation.drivers.corrections.frames import CameraCorrection, Lens, Registration

FEWEST_VIEWS, MOST_VIEWS = 10, 60
FEWEST_PAIRS, FEWEST_SHARED_CORNERS = 6, 12
DISTINCT_SHARE = 0.005  # of the picture's width, between two views that count as two
LEAST_TILT_RANGE_DEG = 25  # boards that all face the camera cannot tell its focal length
MOST_ERROR_PX, ERROR_AT_WIDTH_PX = 0.5, 640  # a larger picture is allowed as much more
PLACES = (
    *("top left", "top", "top right"),
    *("left", "middle", "right"),
    *("bottom left", "bottom", "bottom right"),
)

# Free, the pixels' shape lets poor views pass with a wrong focal length, and k3 runs wild in the picture's corners.
_MODEL = cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_ASPECT_RATIO | cv2.CALIB_FIX_K3

SHARPER = "Glue the print to something flat, light it evenly, hold it still, and switch autofocus off."
TILT = "Repeat, tilting the board by about 30 degrees: left, right, up and down."


def fit_lens(board: Board, seen: Sequence[View]) -> Fit:
    method, views = "ChArUco" if board.charuco else "chessboard", _distinct(seen)
    checks = _coverage(board, views)
    if not all_pass(checks):
        return Fit(method, checks)
    width, height = size_px = views[0].size_px
    error_px, matrix, distortion, turns, _, deviations, _, view_errors_px = cv2.calibrateCameraExtended(
        [board.corners_mm(view.numbers) for view in views],
        [view.corners_px for view in views],
        size_px,
        np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]]),
        np.zeros(5),
        flags=_MODEL,
    )
    lens = Lens(size_px=size_px, matrix=matrix.tolist(), distortion=np.squeeze(distortion).tolist())
    tilt_range_deg, view_deg = _tilt_range_deg(turns), np.degrees(2 * np.arctan(width / 2 / matrix[0, 0]))
    uncertain_percent = np.fmin(100 * deviations[:2].max() / matrix[0, 0], 100)
    checks += [
        Check(name="range of tilt", value=tilt_range_deg, unit="deg", least=LEAST_TILT_RANGE_DEG, remedy=TILT),
        Check(name="reprojection error", value=error_px, unit="px", most=_most_error_px(size_px), remedy=SHARPER),
        Check(name="focal length's uncertainty", value=uncertain_percent, unit="%", most=1, remedy=TILT),
        Check(name="field of view", value=view_deg, unit="deg", least=25, most=120, remedy=TILT),
        *_figures(lens),
    ]
    return Fit(method, checks, CameraCorrection(lens=lens), _plots(views, np.asarray(view_errors_px)))


def fit_pair(board: Board, firsts: Sequence[View | None], seconds: Sequence[View | None]) -> Fit:
    """The first camera's lens, and where the second stands. The lists hold views of the same moments."""
    fit, other = (fit_lens(board, [view for view in views if view]) for views in (firsts, seconds))
    both = [_shared(board, one, two) for one, two in zip(firsts, seconds, strict=True) if one and two]
    pairs = [pair for pair in both if len(pair[0]) >= FEWEST_SHARED_CORNERS]
    pairs = pairs[:: len(pairs) // MOST_VIEWS + 1]
    remedy = "Hold the board where both cameras see all of it."
    checks = [
        *fit.checks,
        *(check.model_copy(update={"name": f"second camera: {check.name}"}) for check in other.checks),
        Check(name="views in both cameras", value=len(pairs), least=FEWEST_PAIRS, remedy=remedy),
    ]
    ours, theirs = fit.correction, other.correction
    if not (all_pass(checks) and isinstance(ours, CameraCorrection) and isinstance(theirs, CameraCorrection)):
        return replace(fit, checks=checks)

    corners_mm, first_px, second_px = zip(*pairs, strict=True)
    known = [np.array(part) for lens in (ours.lens, theirs.lens) for part in (lens.matrix, lens.distortion)]
    error_px, *_, rotation, translation, _, _ = cv2.stereoCalibrate(
        corners_mm, first_px, second_px, known[0], known[1], known[2], known[3], ours.lens.size_px
    )
    remedy = "Stand the board on something, so that both cameras see it in the very same place."
    most_px = 2 * _most_error_px(ours.lens.size_px)
    checks += [
        Check(name="registration error", value=error_px, unit="px", most=most_px, remedy=remedy),
        Check(name="baseline", value=float(np.linalg.norm(translation)), unit="mm", most_drift=2),
    ]
    placed = Registration(
        other=theirs.lens, rotation=rotation.tolist(), translation_mm=np.squeeze(translation).tolist()
    )
    return replace(fit, checks=checks, correction=CameraCorrection(lens=ours.lens, registration=placed))


def _distinct(seen: Sequence[View]) -> list[View]:
    if len({view.size_px for view in seen}) > 1:
        raise InputError("The pictures are not all of one size", "Give those of one camera, in one mode, uncropped.")
    views: list[View] = []
    for view in seen:
        if all(view.distance_px(kept) > DISTINCT_SHARE * view.size_px[0] for kept in views[-MOST_VIEWS:]):
            views.append(view)
    return views[:: len(views) // MOST_VIEWS + 1]


def _coverage(board: Board, views: Sequence[View]) -> list[Check]:
    if not views:
        remedy = (
            f"No board of {board.columns} x {board.rows} inner corners was found. Count the corners where four squares "
            "meet, one fewer than the squares, and give --corners. A board with markers needs --charuco."
        )
        return [Check(name="different views", value=0, least=FEWEST_VIEWS, remedy=remedy)]
    thirds = [(3 * view.corners_px / view.size_px).clip(0, 2).astype(int) for view in views]
    reached = {PLACES[3 * row + column] for each in thirds for column, row in each}
    missing = ", ".join(place for place in PLACES if place not in reached)
    whole = f"Show the whole board, with its {board.columns} x {board.rows} inner corners, in more places."
    edges = f"Also show the board at the picture's {missing}." if missing else ""
    return [
        Check(name="different views", value=len(views), least=FEWEST_VIEWS, remedy=whole),
        Check(name="ninths of the picture covered", value=len(reached), least=len(PLACES), remedy=edges),
    ]


def _tilt_range_deg(turns: Sequence[MatLike]) -> float:
    """In the direction in which the board was tilted least."""
    leaning = np.array([cv2.Rodrigues(turn)[0][:2, 2] for turn in turns])
    weakest = np.linalg.svd(leaning - leaning.mean(axis=0))[2][-1]
    return float(np.degrees(np.ptp(np.arcsin(leaning @ weakest))))


def _most_error_px(size_px: tuple[int, int]) -> float:
    return MOST_ERROR_PX * max(1, size_px[0] / ERROR_AT_WIDTH_PX)


def _figures(lens: Lens) -> list[Check]:
    (focal_px, _, centre_x), (_, _, centre_y), _ = lens.matrix
    most_drift = round(0.02 * focal_px)
    in_px = {"focal length": focal_px, "centre x": centre_x, "centre y": centre_y}
    remedy = "Repeat with the board closer to the picture's corners. A fisheye lens is not supported."
    return [
        *(Check(name=name, value=value, unit="px", most_drift=most_drift) for name, value in in_px.items()),
        Check(name="distortion k1", value=lens.distortion[0], most_drift=0.05),
        Check(name="least stretch along a radius", value=_least_stretch(lens), least=0.2, remedy=remedy),
    ]


def _least_stretch(lens: Lens) -> float:
    """Along a radius, anywhere in the picture. At 0 the correction would fold the picture over."""
    (focal_px, _, centre_x), (_, _, centre_y), _ = lens.matrix
    farthest_px = np.maximum((centre_x, centre_y), np.subtract(lens.size_px, (centre_x, centre_y)))
    squares = np.linspace(0, np.linalg.norm(farthest_px) / focal_px) ** 2
    k1, k2 = lens.distortion[:2]
    return float((1 + 3 * k1 * squares + 5 * k2 * squares**2).min())


def _shared(board: Board, first: View, second: View) -> tuple[Floats, Floats, Floats]:
    """The corners that both views hold: on the board, and in each picture."""
    numbers, ours, theirs = np.intersect1d(first.numbers, second.numbers, return_indices=True)
    first_px, second_px = first.corners_px[ours], second.corners_px[theirs]
    if not board.charuco and (first_px[-1] - first_px[0]) @ (second_px[-1] - second_px[0]) < 0:
        second_px = second_px[::-1].copy()  # a chessboard can be counted from either end
    return board.corners_mm(numbers), first_px, second_px


def _plots(views: Sequence[View], errors_px: Floats) -> list[Series]:
    width, height = views[0].size_px
    corners = {
        "corners": points(*np.vstack([view.corners_px for view in views]).T),
        "the picture's corners": points([0, width, 0, width], [0, 0, height, height]),
    }
    errors = {"RMS": points(np.arange(len(views)) + 1, errors_px)}
    return [
        Series(title="Coverage", x_label="x (px)", y_label="y (px)", points=corners, picture=True),
        Series(title="Reprojection error", x_label="view", y_label="error (px)", points=errors),
    ]
