"""A bank of Gabor filters as two matrix products.

Under a round envelope a Gabor filter is a filter along the rows times one along the columns. Each is a small matrix,
which also leaves out the rows and columns that are not wanted, so BLAS does all the work.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.compiler import checked

SIGMA_PER_WAVELENGTH = 0.56  # a bandwidth of one octave
REACH_SIGMAS = 3
STEP_PX = 2


class GaborBank:
    """One filter for each wavelength and angle, in that order, for square pictures. Outside the picture is zero."""

    def __init__(self, side_px: int, wavelengths_px: Sequence[float], angles_deg: Sequence[float]) -> None:
        self._side_px = side_px
        filters = [(wavelength, angle) for wavelength in wavelengths_px for angle in np.radians(angles_deg)]
        down = np.array([self._along_axis(wavelength, np.sin(angle)) for wavelength, angle in filters])
        across = np.array([self._along_axis(wavelength, np.cos(angle)) for wavelength, angle in filters])
        # Real matrices in place of complex ones. The first product leaves each row's real part beside its imaginary.
        self._down = np.stack([down.real, down.imag], axis=2).reshape(-1, side_px).astype(np.float32)
        across = across.transpose(0, 2, 1)
        self._across = np.block([[across.real, across.imag], [-across.imag, across.real]]).astype(np.float32, order="C")

    def _along_axis(self, wavelength_px: float, share_of_wave: float) -> NDArray[np.complex128]:
        sigma = SIGMA_PER_WAVELENGTH * wavelength_px
        offset = np.arange(self._side_px) - np.arange(0, self._side_px, STEP_PX)[:, None]
        envelope = np.exp(-0.5 * (offset / sigma) ** 2) * (np.abs(offset) <= np.ceil(REACH_SIGMAS * sigma))
        wave = np.exp(2j * np.pi * share_of_wave * offset / wavelength_px)
        return np.asarray(envelope * wave / (np.sqrt(2 * np.pi) * sigma))

    def magnitudes(self, picture: ArrayLike) -> NDArray[np.float32]:
        """(filters, rows, columns): the strength of each response at every second row and column."""
        filtered_down = self._down @ checked(picture, self._side_px, self._side_px)
        parts = filtered_down.reshape(len(self._across), -1, 2 * self._side_px) @ self._across
        real, imaginary = np.split(np.square(parts, out=parts), 2, axis=2)
        return np.asarray(np.sqrt(real + imaginary))
