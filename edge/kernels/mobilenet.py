"""The layers of small convolutional networks such as MobileNet, on maps of shape (rows, columns, channels).

Nine tenths of their work is 1 x 1 convolutions. With channels innermost, each is one plain matrix product.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.core.samples import Floats
from biostation.edge.kernels.compiler import checked, kernel
from biostation.edge.kernels.products import COLUMNS, ROWS, panels_of, product
from biostation.edge.kernels.tiles import converted, filled, load, load_rows, rows_of, store, store_rows

Map = NDArray[np.float32]

_STRIP = 9 * ROWS  # pixels that stay in the cache while all the weights pass
_STREAMS = 4


class Convolution:
    """Followed by its bias and PReLU: a slope of 0 is ReLU, and one of 1 is no activation.

    `weights` is (inputs, outputs), or (3, 3, channels) if it is depthwise. Only a depthwise layer has a stride.
    """

    def __init__(self, weights: Floats, bias: Floats, slope: Floats | float, stride: int = 1) -> None:
        self._depthwise, self._stride = weights.ndim == 3, stride
        self._inputs, self._outputs = weights.shape[-1 if self._depthwise else 0], weights.shape[-1]
        weights = checked(weights, *((3, 3) if self._depthwise else (None,)), None)
        if self._outputs % COLUMNS or stride < 1:
            raise ValueError(f"expected channels in multiples of {COLUMNS}, and a stride of 1 or more")
        self._weights = weights if self._depthwise else panels_of(weights)
        self._activation = checked([bias, np.broadcast_to(slope, self._outputs) - 1], 2, self._outputs)

    def __call__(self, values: Map) -> Map:
        rows, columns, channels = values.shape
        if channels != self._inputs:
            raise ValueError(f"expected {self._inputs} channels, got {channels}")
        if self._depthwise:
            return _depthwise(values, self._weights, self._activation, self._stride)
        pixels = values.reshape(-1, channels)
        if len(pixels) < ROWS:
            pixels = np.resize(pixels, (ROWS, channels))
        return _pointwise(pixels, self._weights, self._activation)[: rows * columns].reshape(rows, columns, -1)


class Dense:
    """A fully connected layer. Its time goes into reading the weights, so they are kept in 16 bits."""

    def __init__(self, weights: ArrayLike) -> None:
        exact = checked(weights, None, None)
        if len(exact) % _STREAMS or exact.shape[1] % COLUMNS:
            raise ValueError(f"expected a shape in multiples of {_STREAMS, COLUMNS}, got {exact.shape}")
        self._scales = np.maximum(np.abs(exact).max(axis=1), np.float32(1e-20)) / np.iinfo(np.int16).max
        self._weights = np.rint(exact / self._scales[:, None]).astype(np.int16)

    def __call__(self, values: ArrayLike) -> NDArray[np.float32]:
        out = np.empty((len(self._scales), COLUMNS), np.float32)
        _dense(self._weights, checked(values, self._weights.shape[1]), out)
        return np.asarray(out.sum(axis=1) * self._scales)


def neighbourhoods(picture: ArrayLike, stride: int = 1) -> Map:
    """Each pixel's 3 x 3 x 3 values by row, column and colour, which makes a first convolution 1 x 1 like the rest."""
    pixels = checked(picture, None, None, 3)
    padded = np.zeros((pixels.shape[0] + 2, pixels.shape[1] + 2, 3), np.float32)
    padded[1:-1, 1:-1] = pixels
    out = np.empty((*pixels[::stride, ::stride].shape[:2], 27), np.float32)
    _neighbourhoods(padded, stride, out)
    return out


@kernel
def _dense(weights: NDArray[np.int16], values: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """Several rows in step, as memory serves several streams faster than one."""
    inputs = len(values)
    for output in range(0, len(weights), _STREAMS):
        sums = filled(np.float32(0), _STREAMS, COLUMNS)
        for index in range(0, inputs, COLUMNS):
            part = load_rows(weights, output * inputs + index, inputs, _STREAMS, COLUMNS)
            sums += converted(part, np.float32) * load(values, index, COLUMNS)
        store_rows(out, output * COLUMNS, COLUMNS, sums)


@kernel
def _neighbourhoods(padded: Map, stride: int, out: Map) -> None:
    line = 3 * padded.shape[1]
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            store_rows(out, 27 * (y * out.shape[1] + x), 9, load_rows(padded, stride * (y * line + 3 * x), line, 3, 9))


@kernel
def _activated(sums: Any, bias: Any, bend: Any) -> Any:
    """`bend` is the slope less one."""
    return sums + bias + bend * min(sums + bias, 0)


@kernel
def _pointwise(pixels: Floats, panels: Floats, activation: Floats) -> Map:
    count, channels = len(pixels), activation.shape[1]
    out = np.empty((count, channels), np.float32)
    for strip in range(0, count, _STRIP):
        for panel in range(len(panels)):
            channel = panel * COLUMNS
            for pixel in range(strip, min(strip + _STRIP, count), ROWS):
                first = min(pixel, count - ROWS)  # the last tile overlaps the one before
                sums = product(pixels, first, panels, panel)
                bias, bend = load(activation, channel, COLUMNS), load(activation, channels + channel, COLUMNS)
                store_rows(out, first * channels + channel, channels, _activated(sums, bias, bend))
    return out


@kernel
def _depthwise(values: Map, weights: Floats, activation: Floats, stride: int) -> Map:
    """A few channels at a time along a whole row, so that their nine weights are read once."""
    rows, columns, channels = values.shape
    out = np.empty((-(-rows // stride), -(-columns // stride), channels), np.float32)
    for out_y in range(out.shape[0]):
        y = out_y * stride
        # At the picture's top and bottom, the missing row is read elsewhere and counts for nothing.
        up, down = min(y, 1), min(rows - 1 - y, 1)
        for c in range(0, channels, COLUMNS):
            upper = rows_of(load_rows(weights, c, channels, 3, COLUMNS) * up)
            level = rows_of(load_rows(weights, 3 * channels + c, channels, 3, COLUMNS))
            lower = rows_of(load_rows(weights, 6 * channels + c, channels, 3, COLUMNS) * down)
            bias, bend = load(activation, c, COLUMNS), load(activation, channels + c, COLUMNS)
            for out_x in range(out.shape[1]):
                x = out_x * stride
                here = (y * columns + x) * channels + c
                above, below = here - up * columns * channels, here + down * columns * channels
                sums = upper[1] * load(values, above, COLUMNS) + level[1] * load(values, here, COLUMNS)
                sums += lower[1] * load(values, below, COLUMNS)
                if x > 0:
                    sums += upper[0] * load(values, above - channels, COLUMNS)
                    sums += level[0] * load(values, here - channels, COLUMNS)
                    sums += lower[0] * load(values, below - channels, COLUMNS)
                if x < columns - 1:
                    sums += upper[2] * load(values, above + channels, COLUMNS)
                    sums += level[2] * load(values, here + channels, COLUMNS)
                    sums += lower[2] * load(values, below + channels, COLUMNS)
                store(out, (out_y * out.shape[1] + out_x) * channels + c, _activated(sums, bias, bend))
    return out
