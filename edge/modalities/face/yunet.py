"""The neural face detector YuNet, run by OpenCV."""

import threading

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.modalities.face.alignment import Pixels, close_up, moved, moved_back, to_colour
from biostation.edge.modalities.face.search import NoFace, Sighting, find_client

DOUBTFUL_SCORE = 0.5
CERTAIN_SCORE = 0.75
CLOSE_UP_PX = 96
CLOSE_UP_FACE_PX = 72


class YuNet:
    def __init__(self, onnx_file: NDArray[np.uint8]) -> None:
        # One network for each use, as a change of picture size makes OpenCV lay a network out anew.
        self._searcher, self._refiner = (
            cv2.FaceDetectorYN.create("onnx", onnx_file, np.empty(0, np.uint8), (0, 0), DOUBTFUL_SCORE)
            for _ in range(2)
        )
        self._one_at_a_time = threading.Lock()

    def locate(self, pixels: Pixels) -> Floats:
        """The client's landmarks. A second look, upright and at a set size, confirms the face and sharpens them."""
        rough = find_client(pixels, lambda view: self._detect(self._searcher, view)).landmarks
        view, matrix = close_up(pixels, rough, CLOSE_UP_PX, CLOSE_UP_FACE_PX)
        expected = moved(rough, matrix)
        for face in self._detect(self._refiner, view):
            if face.certain and np.linalg.norm((face.landmarks - expected).mean(axis=0)) < CLOSE_UP_FACE_PX / 4:
                return moved_back(face.landmarks, matrix)
        raise NoFace

    def _detect(self, network: cv2.FaceDetectorYN, view: Pixels) -> list[Sighting]:
        with self._one_at_a_time:
            network.setInputSize(view.shape[1::-1])
            _, rows = network.detect(to_colour(view))
        return [] if rows is None else [Sighting(row[4:14].reshape(5, 2), row[14] >= CERTAIN_SCORE) for row in rows]
