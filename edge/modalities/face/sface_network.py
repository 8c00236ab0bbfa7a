"""SFace, which turns an aligned face into 128 numbers."""

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.mobilenet import Convolution, Dense, neighbourhoods
from biostation.edge.modalities.face.alignment import Pixels
from biostation.edge.modalities.face.onnx_weights import OnnxWeights, channels_last

# What OpenCV does not tell about the published file, whose checksum is pinned.
BLOCKS = 14
HALVING_BLOCKS = (3, 5, 7, 13)
BODY_EPSILON = 1e-3
HEAD_EPSILON = 2e-5
MID_GREY = np.float32(127.5)
LEVELS_PER_UNIT = np.float32(128)


class SFaceNetwork:
    def __init__(self, onnx_file: NDArray[np.uint8]) -> None:
        network = OnnxWeights(onnx_file)
        self._layers = [_convolution(network, "conv_1")]
        for block in range(2, BLOCKS + 1):
            self._layers.append(_convolution(network, f"conv_{block}_dw", stride=2 if block in HALVING_BLOCKS else 1))
            self._layers.append(_convolution(network, f"conv_{block}"))
        self._map_scale, self._map_shift = _batch_norm(network, "bn1", HEAD_EPSILON)
        weights, bias = network["pre_fc1"]
        self._dense = Dense(weights)
        self._scale, shift = _batch_norm(network, "fc1", HEAD_EPSILON)
        self._shift = self._scale * bias.ravel() + shift

    def embed(self, aligned_bgr: Pixels) -> Floats:
        values = neighbourhoods((cv2.cvtColor(aligned_bgr, cv2.COLOR_BGR2RGB) - MID_GREY) / LEVELS_PER_UNIT)
        for layer in self._layers:
            values = layer(values)
        channels_first = (values * self._map_scale + self._map_shift).transpose(2, 0, 1).ravel()
        return np.asarray(self._dense(channels_first) * self._scale + self._shift)


def _batch_norm(network: OnnxWeights, node: str, epsilon: float) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The normalisation as a scale and a shift."""
    mean, variance, gain, offset = (blob.ravel() for blob in network[node])
    scale = gain / np.sqrt(variance + np.float32(epsilon))
    return scale, offset - scale * mean


def _convolution(network: OnnxWeights, name: str, stride: int = 1) -> Convolution:
    (filters,), (slope,) = network[f"{name}_conv2d"], network[f"{name}_relu"]
    scale, shift = _batch_norm(network, f"{name}_batchnorm", BODY_EPSILON)
    return Convolution(channels_last(filters) * scale, shift, slope.ravel(), stride)
