import numpy as np
import pytest

from biostation.core.samples import DepthImage
from tests.drivers.contract import Case

pytest.importorskip("pyrealsense2", exc_type=ImportError)


def plate():
    """A crop without a focal length: 100 x 140 pixels at 730 mm, which is 200 x 280 mm."""
    return DepthImage(np.pad(np.full((140, 100), 730, np.float32), 5))


def shows_plate(frame):
    return 0 < frame.depth_mm[240, 320] < 1000


def check(_, frames):
    shown = [frame for frame in frames if shows_plate(frame)]
    assert len(shown) == 4 and not shows_plate(frames[0]) and not shows_plate(frames[-1])
    for frame in shown:
        assert (frame.depth_mm.shape, frame.depth_mm.dtype) == ((480, 640), np.float32)
        pixels = np.argwhere(abs(frame.depth_mm - 730) < 10)[:, ::-1]
        across_mm = (pixels - frame.centre_px) * 730 / frame.focal_px
        np.testing.assert_allclose([across_mm.min(axis=0), across_mm.max(axis=0)], [[-99, -139], [99, 139]], atol=2)
        assert frame.depth_mm[240, 320] == pytest.approx(730)


CASE = Case(plate, check, shows_plate, packets_to_drop=2)
