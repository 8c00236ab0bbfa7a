"""YuNet, which proposes a face for each cell of three grids."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.mobilenet import Convolution, Map, neighbourhoods
from biostation.edge.modalities.face.alignment import Pixels
from biostation.edge.modalities.face.onnx_weights import OnnxWeights, channels_last

# What OpenCV does not tell about the published file, whose checksum is pinned. A unit is a 1 x 1 convolution and a
# depthwise one, and goes by the number of the first's node. The map is halved between stages.
STAGES = ((2,), (6, 9, 12, 15), (19, 22), (26, 29), (33, 36))
CELLS_PX = (8, 16, 32)  # of the last three stages
NECKS = (51, 45, 39)
HEADS = ((54, 66, 60, 72), (56, 68, 62, 74), (58, 70, 64, 76))  # two confidences, the box and the landmarks
RELU, LINEAR = 0, 1
MOST_OVERLAP = 0.3  # of two faces' boxes, as intersection over union


class YuNetNetwork:
    def __init__(self, onnx_file: NDArray[np.uint8]) -> None:
        weights = OnnxWeights(onnx_file)
        self._first = _side_by_side(weights, [0], RELU)
        self._stages = [[layer for node in stage for layer in _unit(weights, [node], RELU)] for stage in STAGES]
        self._necks = [_unit(weights, [node], RELU) for node in NECKS]
        self._heads = [_unit(weights, nodes, LINEAR) for nodes in HEADS]

    def detect(self, bgr: Pixels, least_score: float) -> list[tuple[Floats, float]]:
        """Each face's five landmarks and its score, the best first."""
        proposals = [_proposals(*grid, least_score) for grid in zip(self._grids(bgr), CELLS_PX, strict=True)]
        scores, boxes, landmarks = map(np.concatenate, zip(*proposals, strict=True))
        kept = cv2.dnn.NMSBoxes(boxes.astype(int).tolist(), scores.tolist(), least_score, MOST_OVERLAP)
        return [(landmarks[face], float(scores[face])) for face in kept]

    def _grids(self, bgr: Pixels) -> list[Map]:
        below, beside = (-side % CELLS_PX[-1] for side in bgr.shape[:2])
        padded = cv2.copyMakeBorder(bgr, 0, below, 0, beside, cv2.BORDER_CONSTANT)
        maps = [_through(self._stages[0], self._first(neighbourhoods(padded, stride=2)))]
        for stage in self._stages[1:]:
            maps.append(_through(stage, _halved(maps[-1])))
        grids: list[Map] = []
        values = maps.pop()
        for neck, head in zip(self._necks[::-1], self._heads[::-1], strict=True):
            if grids:  # each finer grid also sees what the coarser one made of the picture
                values = maps.pop() + values.repeat(2, axis=0).repeat(2, axis=1)
            values = _through(neck, values)
            grids.append(_through(head, values))
        return grids[::-1]


def _proposals(grid: Map, cell_px: int, least_score: float) -> tuple[Floats, Floats, Floats]:
    """Scores, boxes as (left, top, width, height), and landmarks."""
    confidences = (1 + np.tanh(grid[..., :2] / 2)) / 2  # the logistic function
    scores = np.sqrt(confidences[..., 0] * confidences[..., 1])
    rows, columns = np.nonzero(scores >= least_score)
    cells, pairs = np.array([columns, rows], np.float32).T, grid[rows, columns].reshape(-1, 8, 2)
    centres, sizes = cells + pairs[:, 1], np.exp(pairs[:, 2])
    boxes = np.hstack([centres - sizes / 2, sizes])
    return scores[rows, columns], boxes * cell_px, (cells[:, None] + pairs[:, 3:]) * cell_px


def _through(layers: Sequence[Convolution], values: Map) -> Map:
    for layer in layers:
        values = layer(values)
    return values


def _halved(values: Map) -> Map:
    rows = np.maximum(values[::2], values[1::2])
    return np.maximum(rows[:, ::2], rows[:, 1::2])


def _unit(weights: OnnxWeights, nodes: Sequence[int], slope: float) -> list[Convolution]:
    return [_side_by_side(weights, nodes, LINEAR), _side_by_side(weights, [node + 1 for node in nodes], slope)]


def _side_by_side(weights: OnnxWeights, nodes: Sequence[int], slope: float) -> Convolution:
    """Several convolutions as one, with the channels of them all."""
    filters, biases = zip(*(weights[f"Conv_{node}"] for node in nodes), strict=True)
    return Convolution(channels_last(np.concatenate(filters)), np.concatenate(biases, axis=None), slope)
