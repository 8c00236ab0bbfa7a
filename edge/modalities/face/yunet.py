"""Finds the client with the neural face detector YuNet."""

import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.modalities.face.alignment import Pixels, close_up, moved, moved_back, to_colour
from biostation.edge.modalities.face.search import NoFace, Sighting, find_client
from biostation.edge.modalities.face.yunet_network import YuNetNetwork

DOUBTFUL_SCORE = 0.5
CERTAIN_SCORE = 0.75
CLOSE_UP_PX = 96
CLOSE_UP_FACE_PX = 72


class YuNet:
    def __init__(self, onnx_file: NDArray[np.uint8]) -> None:
        self._network = YuNetNetwork(onnx_file)

    def locate(self, pixels: Pixels) -> Floats:
        """The client's landmarks. A second look, upright and at a set size, confirms the face and sharpens them."""
        rough = find_client(pixels, self._detect).landmarks
        view, matrix = close_up(pixels, rough, CLOSE_UP_PX, CLOSE_UP_FACE_PX)
        expected = moved(rough, matrix)
        for face in self._detect(view):
            if face.certain and np.linalg.norm((face.landmarks - expected).mean(axis=0)) < CLOSE_UP_FACE_PX / 4:
                return moved_back(face.landmarks, matrix)
        raise NoFace

    def _detect(self, view: Pixels) -> list[Sighting]:
        faces = self._network.detect(to_colour(view), DOUBTFUL_SCORE)
        return [Sighting(landmarks, score >= CERTAIN_SCORE) for landmarks, score in faces]
