"""The printed target: how to draw it, and how to find it in a picture."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from cv2.typing import MatLike

from biostation.core.errors import InputError
from biostation.core.samples import Floats, Image, Integers

CORNERS_RANGE = (3, 20)
MARKER_SHARE = 0.7  # of a square
SEARCH_WIDTH_PX = 800  # a larger picture is searched at this width, and the corners refined at its own
FEWEST_CHARUCO_CORNERS = 12
REFINING_SHARE = 0.3  # of the distance between corners
_REFINED = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.01)
_SEARCH = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK


@dataclass(frozen=True, eq=False)
class View:
    """The board in one picture. Its corners are numbered row by row."""

    numbers: Integers
    corners_px: Floats
    size_px: tuple[int, int]

    @property
    def centre(self) -> Floats:
        """In shares of the picture's width and height."""
        return np.asarray(self.corners_px.mean(axis=0) / self.size_px)

    def distance_px(self, other: Self) -> float:
        _, ours, theirs = np.intersect1d(self.numbers, other.numbers, return_indices=True)
        gaps_px = np.linalg.norm(self.corners_px[ours] - other.corners_px[theirs], axis=1)
        return float(gaps_px.mean()) if len(gaps_px) else np.inf


@dataclass(frozen=True)
class Board:
    columns: int = 9  # of inner corners
    rows: int = 6
    square_mm: float = 25.0
    charuco: bool = False

    def __post_init__(self) -> None:
        fewest, most = CORNERS_RANGE
        if not (fewest <= self.columns <= most and fewest <= self.rows <= most and 5 <= self.square_mm <= 100):
            cause = f"There can be no board of {self.columns} x {self.rows} corners and {self.square_mm:g} mm squares"
            raise InputError(cause, f"Count {fewest} to {most} inner corners a side, with squares of 5 to 100 mm.")

    def corners_mm(self, numbers: Integers) -> Floats:
        row, column = np.divmod(numbers, self.columns)
        return np.asarray(np.column_stack([column, row, 0 * row]) * self.square_mm, np.float32)

    def picture(self, square_px: int) -> MatLike:
        """Without a margin."""
        across, down = self.columns + 1, self.rows + 1
        if self.charuco:
            return self._charuco.getBoard().generateImage((across * square_px, down * square_px))
        squares = np.indices((down, across)).sum(axis=0) % 2 * 255
        return np.kron(squares, np.ones((square_px, square_px))).astype(np.uint8)

    def find(self, image: Image) -> View | None:
        grey = image.pixels if image.pixels.ndim == 2 else cv2.cvtColor(image.pixels, cv2.COLOR_BGR2GRAY)
        if min(grey.shape) < 100:
            return None
        return self._find_charuco(grey) if self.charuco else self._find_chessboard(grey)

    def _find_chessboard(self, grey: MatLike) -> View | None:
        zoom = min(1, SEARCH_WIDTH_PX / max(grey.shape))
        small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        found, rough = cv2.findChessboardCorners(small, (self.columns, self.rows), flags=_SEARCH)
        if not found:
            return None
        grid = (rough.reshape(self.rows, self.columns, 2) + 0.5) / zoom - 0.5
        pitch_px = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
        reach = max(2, round(REFINING_SHARE * pitch_px))
        corners = cv2.cornerSubPix(grey, grid.reshape(-1, 2).astype(np.float32), (reach, reach), (-1, -1), _REFINED)
        return View(np.arange(len(corners)), np.asarray(corners, np.float32), (grey.shape[1], grey.shape[0]))

    def _find_charuco(self, grey: MatLike) -> View | None:
        corners, numbers, _, _ = self._charuco.detectBoard(grey)
        if numbers is None or len(numbers) < FEWEST_CHARUCO_CORNERS:
            return None
        if self._charuco.getBoard().checkCharucoCornersCollinear(numbers):
            return None
        places = np.asarray(corners, np.float32).reshape(-1, 2)
        return View(np.asarray(numbers, int).ravel(), places, (grey.shape[1], grey.shape[0]))

    @cached_property
    def _charuco(self) -> cv2.aruco.CharucoDetector:
        markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
        squares = self.columns + 1, self.rows + 1
        board = cv2.aruco.CharucoBoard(squares, self.square_mm, MARKER_SHARE * self.square_mm, markers)
        return cv2.aruco.CharucoDetector(board)
