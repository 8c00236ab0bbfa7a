import numpy as np

from biostation.core.samples import Image
from tests.drivers.contract import Case


def speckles(width=192, height=192):
    return Image(np.random.default_rng(0).integers(0, 256, (height, width), np.uint8))


def check(sent, samples):
    (image,) = samples
    assert image.pixels.dtype == np.uint8
    np.testing.assert_allclose(image.pixels.astype(int), sent.pixels, atol=8)  # half a step of four bits


CASE = Case(speckles, check, lambda _: True, packets_to_drop=None)  # a damaged upload is repeated, so nothing is lost
