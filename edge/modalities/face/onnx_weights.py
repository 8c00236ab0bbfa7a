"""The weights of an ONNX file's nodes. OpenCV reads the file, and our own kernels run the network."""

import cv2
import numpy as np
from numpy.typing import NDArray

from biostation.core.samples import Floats


class OnnxWeights:
    def __init__(self, onnx_file: NDArray[np.uint8]) -> None:
        self._network = cv2.dnn.readNetFromONNX(onnx_file)

    def __getitem__(self, node: str) -> list[NDArray[np.float32]]:
        return [np.asarray(blob, np.float32) for blob in self._network.getLayer(f"onnx_node!{node}").blobs]


def channels_last(filters: Floats) -> Floats:
    """ONNX's (outputs, inputs, rows, columns) as a `Convolution` takes them."""
    depthwise = filters.shape[1] == 1
    return filters.transpose(2, 3, 1, 0).reshape(*((3, 3) if depthwise else (-1,)), len(filters))
