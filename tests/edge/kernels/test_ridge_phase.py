import numpy as np
import pytest

from biostation.edge.kernels.ridge_phase import NORMALS, PERIODS_PX, WINDOW_PX, gabor, phase_steps, ridge_wave

Y, X = np.mgrid[:80, :80]
EVERYWHERE = np.ones((40, 40), bool)
INNER = np.s_[6:-6, 6:-6]


def analysed(phase_rad, normal_rad, period_px):
    normal = np.full(EVERYWHERE.shape, normal_rad)
    amplitude, phase = ridge_wave(np.cos(phase_rad), normal, np.full(normal.shape, period_px), EVERYWHERE)
    return amplitude[INNER], *(part[INNER] for part in phase_steps(phase, normal))


def test_each_response_is_the_nearest_filter_applied_to_its_window():
    random = np.random.default_rng(0)
    picture, wanted = random.normal(size=(24, 30)), random.random((12, 15)) < 0.8
    normal_rad, period_px = random.uniform(0, np.pi, wanted.shape), random.uniform(3, 12, wanted.shape)
    padded, expected = np.pad(picture, WINDOW_PX // 2 - 1), np.zeros(wanted.shape, complex)
    normals = (np.arange(NORMALS) + 0.5) * np.pi / NORMALS
    for at in zip(*np.nonzero(wanted), strict=True):
        nearest = normals[np.abs(normals - normal_rad[at]).argmin()]
        taps = gabor(nearest, PERIODS_PX[np.abs(np.log(PERIODS_PX / period_px[at])).argmin()])
        expected[at] = (padded[2 * at[0] :, 2 * at[1] :][:WINDOW_PX, :WINDOW_PX] * taps).sum()
    amplitude, phase = ridge_wave(picture, normal_rad, period_px, wanted)
    np.testing.assert_allclose(amplitude * np.exp(1j * phase), expected, atol=1e-3)


@pytest.mark.parametrize("normal_rad", [0.02, 1.0, 2.2, 3.1])
@pytest.mark.parametrize("period_px", [4.6, 6, 9])
def test_a_plane_wave_has_its_own_frequency_and_no_spiral(normal_rad, period_px):
    across = X * np.cos(normal_rad) + Y * np.sin(normal_rad)
    amplitude, frequency, winding = analysed(2 * np.pi * across / period_px, normal_rad, period_px)
    assert amplitude == pytest.approx(1, abs=0.07)
    assert frequency == pytest.approx(2 * np.pi / period_px, rel=0.05)
    assert not winding.any()


@pytest.mark.parametrize("sense", [-1, 1])
def test_a_spiral_is_found_once_with_its_sense(sense):
    *_, winding = analysed(2 * np.pi * Y / 6 + sense * np.arctan2(Y - 39.5, X - 39.5), np.pi / 2, 6)
    assert np.argwhere(winding).tolist() == [[13, 13]]
    assert winding.sum() == sense


def test_normals_that_point_either_way_give_no_spiral():
    normal_rad = np.where(np.random.default_rng(0).random(EVERYWHERE.shape) < 0.5, 0.01, np.pi - 0.01)
    _, phase = ridge_wave(np.cos(2 * np.pi * X / 6), normal_rad, np.full(normal_rad.shape, 6), EVERYWHERE)
    assert not phase_steps(phase, normal_rad)[1][INNER].any()


@pytest.mark.parametrize("picture", [np.zeros((80, 78)), np.full((80, 80), np.nan)])
def test_a_picture_of_another_shape_or_with_nan_is_refused(picture):
    with pytest.raises(ValueError, match="expected"):
        ridge_wave(picture, np.zeros((40, 40)), np.full((40, 40), 6), EVERYWHERE)
