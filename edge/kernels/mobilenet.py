"""The forward pass of a MobileNet (version 1) with PReLU, with channels innermost.

Nine tenths of its work is 1 x 1 convolutions. In this layout each is one plain matrix product, which BLAS runs about
twice as fast as the general inference engines run the layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.compiler import checked, kernel


@dataclass(frozen=True, eq=False)
class Convolution:
    """Followed by its bias and PReLU. `weights` is (inputs, outputs), or (3, 3, channels) if it is depthwise."""

    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    slope: NDArray[np.float32]
    stride: int = 1

    def __post_init__(self) -> None:
        channels = len(self.bias)
        checked(self.weights, *((3, 3) if self.weights.ndim == 3 else (None,)), channels)
        checked([self.bias, self.slope], 2, channels)


class Dense:
    """A fully connected layer. Its time goes into reading the weights, so they are kept in 16 bits."""

    def __init__(self, weights: ArrayLike) -> None:
        exact = checked(weights, None, None)
        self._scales = np.maximum(np.abs(exact).max(axis=1), np.float32(1e-20)) / np.iinfo(np.int16).max
        self._weights = np.rint(exact / self._scales[:, None]).astype(np.int16)

    def __call__(self, values: ArrayLike) -> NDArray[np.float32]:
        out = np.empty_like(self._scales)
        _dense(self._weights, checked(values, self._weights.shape[1]), out)
        return np.asarray(out * self._scales)


def feature_map(picture: ArrayLike, layers: Sequence[Convolution]) -> NDArray[np.float32]:
    """(rows, columns, channels) after the last layer. The first is 3 x 3, with inputs by row, column and colour."""
    padded = np.pad(checked(picture, None, None, 3), ((1, 1), (1, 1), (0, 0)))
    values = np.empty((padded.shape[0] - 2, padded.shape[1] - 2, 27), np.float32)
    _neighbourhoods(padded.reshape(len(padded), -1), values)
    for layer in layers:
        rows, columns, channels = values.shape
        if layer.weights.ndim == 3:
            if channels != len(layer.bias):
                raise ValueError(f"expected {len(layer.bias)} channels, got {channels}")
            out = np.empty((-(-rows // layer.stride), -(-columns // layer.stride), channels), np.float32)
            _depthwise(values, layer.weights, layer.bias, layer.slope, layer.stride, np.zeros_like(values[0]), out)
        else:
            flat = values.reshape(-1, channels) @ layer.weights
            _activate(flat, layer.bias, layer.slope)
            out = flat.reshape(rows, columns, -1)
        values = out
    return values


@kernel
def _dense(weights: NDArray[np.int16], values: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    for output in range(len(out)):
        total = np.float32(0)
        for index in range(len(values)):
            total += np.float32(weights[output, index]) * values[index]
        out[output] = total


@kernel
def _neighbourhoods(padded_rows: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """Each pixel's 3 x 3 x 3 values, which makes the first convolution a matrix product like the others."""
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            for row in range(3):
                for index in range(9):
                    out[y, x, 9 * row + index] = padded_rows[np.uint64(y + row), np.uint64(3 * x + index)]


@kernel
def _activate(values: NDArray[np.float32], bias: NDArray[np.float32], slope: NDArray[np.float32]) -> None:
    for pixel in range(values.shape[0]):
        for channel in range(values.shape[1]):
            value = values[pixel, channel] + bias[channel]
            values[pixel, channel] = max(value, np.float32(0)) + slope[channel] * min(value, np.float32(0))


@kernel
def _depthwise(
    values: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    slope: NDArray[np.float32],
    stride: int,
    blank_row: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    rows, columns, channels = values.shape
    for out_y in range(out.shape[0]):
        y = out_y * stride
        above = values[y - 1] if y > 0 else blank_row
        row = values[y]
        below = values[y + 1] if y + 1 < rows else blank_row
        for out_x in range(out.shape[1]):
            x = out_x * stride
            # At the picture's sides, the missing column is read elsewhere and counts for nothing.
            left, right = max(x - 1, 0), min(x + 1, columns - 1)
            has_left, has_right = np.float32(x - left), np.float32(right - x)
            for c in range(channels):
                west = (
                    weights[0, 0, c] * above[left, c]
                    + weights[1, 0, c] * row[left, c]
                    + weights[2, 0, c] * below[left, c]
                )
                middle = weights[0, 1, c] * above[x, c] + weights[1, 1, c] * row[x, c] + weights[2, 1, c] * below[x, c]
                east = (
                    weights[0, 2, c] * above[right, c]
                    + weights[1, 2, c] * row[right, c]
                    + weights[2, 2, c] * below[right, c]
                )
                value = bias[c] + has_left * west + middle + has_right * east
                out[out_y, out_x, c] = max(value, np.float32(0)) + slope[c] * min(value, np.float32(0))
