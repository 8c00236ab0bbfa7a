from functools import partial

import numpy as np

from tests.drivers.cases.r503 import speckles
from tests.drivers.contract import Case


def check(sent, samples):
    assert len(samples) == 3
    for image in samples:
        np.testing.assert_array_equal(image.pixels, sent.pixels, strict=True)


CASE = Case(partial(speckles, 640, 480), check, lambda _: True, packets_to_drop=1)
