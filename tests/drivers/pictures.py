"""A test card for the cameras."""

import numpy as np

from biostation.core.samples import Image

COLOURS = np.array([[[200, 60, 40], [40, 200, 60]], [[60, 40, 200], [230, 230, 230]]], np.uint8)
GREYS = np.array([[60, 110], [170, 230]], np.uint8)


def card(quarters):
    """As large as the simulated frame."""
    return Image(quarters.repeat(240, axis=0).repeat(320, axis=1))


def shows_card(frame):
    return frame.pixels[360, 480].min() > 200


def check_card(sent, frames):
    shown = [frame.pixels for frame in frames if shows_card(frame)]
    assert len(shown) == 4 and not shows_card(frames[0]) and not shows_card(frames[-1])
    assert not np.array_equal(shown[0], shown[1])
    for pixels in shown:
        assert (pixels.shape, pixels.dtype) == (sent.pixels.shape, np.uint8)
        assert abs(pixels.astype(int) - sent.pixels).mean() < 3
