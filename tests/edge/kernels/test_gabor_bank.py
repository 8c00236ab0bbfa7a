import cv2
import numpy as np
import pytest

from biostation.edge.kernels.gabor_bank import GaborBank


def slow_magnitude(picture, wavelength, angle_deg):
    sigma, angle = 0.56 * wavelength, np.radians(angle_deg)
    reach = int(np.ceil(3 * sigma))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    phase = 2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength
    envelope = np.exp(-(x**2 + y**2) / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    parts = [cv2.filter2D(picture, -1, envelope * f(phase), borderType=cv2.BORDER_CONSTANT) for f in (np.cos, np.sin)]
    return np.hypot(*parts)[::2, ::2]


@pytest.mark.parametrize("side", [32, 33])
def test_the_bank_agrees_with_plain_filtering(side):
    picture = np.random.default_rng(0).normal(size=(side, side))
    expected = [slow_magnitude(picture, wavelength, angle) for wavelength in (3, 6) for angle in (15, 90, 120)]
    assert GaborBank(side, (3, 6), (15, 90, 120)).magnitudes(picture) == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("picture", [np.zeros((8, 9)), np.full((8, 8), np.nan)])
def test_a_bad_picture_is_refused(picture):
    with pytest.raises(ValueError, match="expected"):
        GaborBank(8, (3,), (0,)).magnitudes(picture)
