"""What a flawed sensor reads, given the truth."""

from dataclasses import replace

import cv2
import numpy as np
import soxr
from cv2.typing import MatLike

from biostation.core.samples import Audio, Floats, GazeTrace, Motion, PenTrace, Sample
from biostation.core.settings.flaws import FlawSettings

FOCAL_WIDTHS = 0.9  # the simulated cameras' focal length, as a share of the picture's width


class Flaws:
    """A simulator calls the method for its own quantity, on rest and recordings alike, just before it quantises."""

    def __init__(self, settings: FlawSettings | None = None) -> None:
        self.settings = settings or FlawSettings()
        self.clock_rate = 1 + self.settings.clock_skew_ppm / 1e6  # the device's seconds in a true one
        lean = np.tan(np.radians(self.settings.misalignment_deg) / 2)
        axes = np.where(np.eye(3), 1, lean) / np.sqrt(1 + 2 * lean**2)
        gains = np.array([*self.settings.accelerometer_gain, *self.settings.gyroscope_gain])
        self._response = gains[:, None] * np.kron(np.eye(2), axes)
        self._bias = np.array([*self.settings.accelerometer_bias_g, *self.settings.gyroscope_bias_dps])

    def on_own_clock(self, sample: Sample) -> Sample:
        """A recording as the device times it: by a fast clock, everything takes longer."""
        if self.clock_rate != 1 and isinstance(sample, Audio):
            return replace(sample, waveform=soxr.resample(sample.waveform, 1, self.clock_rate))
        if self.clock_rate != 1 and isinstance(sample, PenTrace | Motion | GazeTrace):
            return replace(sample, time_s=sample.time_s * self.clock_rate)
        return sample

    def inertial(self, rows: Floats) -> Floats:
        """Rows of acceleration (g) and rotation (degrees a second)."""
        return np.asarray(rows @ self._response.T + self._bias)

    def sound(self, waveform: Floats) -> Floats:
        return np.asarray(waveform * 10 ** (self.settings.gain_db / 20))

    def gaze(self, position_px: Floats, screen_px: tuple[int, int]) -> Floats:
        centre_px = np.divide(screen_px, 2)
        from_centre_px = (position_px - centre_px) * self.settings.gaze_scale
        return np.asarray(centre_px + from_centre_px + self.settings.gaze_offset_px)

    def pressure(self, share: Floats) -> Floats:
        """In shares of the pen's greatest force."""
        lightest, heaviest = self.settings.pressure_range
        return np.clip(lightest + share * (heaviest - lightest), 0, 1)

    def depth(self, depth_mm: Floats) -> Floats:
        read_mm = depth_mm * self.settings.depth_scale + self.settings.depth_offset_mm
        return np.where(depth_mm > 0, read_mm.clip(0), 0)

    def picture(self, pixels: MatLike) -> MatLike:
        """A whole 8-bit frame, grey or colour."""
        flaws = self.settings
        if flaws.lens_distortion:
            pixels = _distorted(pixels, flaws.lens_distortion)
        if flaws.vignetting or flaws.exposure != 1:
            pixels = _shaded(pixels, flaws.exposure, flaws.vignetting)
        if flaws.dead_pixels:
            pixels = pixels.copy()
            rows, columns = np.random.default_rng(0).integers(pixels.shape[:2], size=(flaws.dead_pixels, 2)).T
            pixels[rows[::2], columns[::2]], pixels[rows[1::2], columns[1::2]] = 0, 255
        return pixels


def camera_matrix(width: int, height: int) -> Floats:
    focal_px = FOCAL_WIDTHS * width
    return np.array([[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]])


def _distorted(pixels: MatLike, k1: float) -> MatLike:
    size = pixels.shape[1], pixels.shape[0]
    matrix, distortion = camera_matrix(*size), np.array([k1, 0, 0, 0])
    maps = cv2.initInverseRectificationMap(matrix, distortion, np.eye(3), matrix, size, cv2.CV_32FC1)
    return cv2.remap(pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _shaded(pixels: MatLike, exposure: float, vignetting: float) -> MatLike:
    height, width = pixels.shape[:2]
    down, across = np.ogrid[-height : height : height * 1j, -width : width : width * 1j]  # type: ignore[misc]
    light = exposure * (1 - vignetting * (down**2 + across**2) / (height**2 + width**2))
    return np.asarray(np.rint((pixels.T * light.T).T).clip(0, 255), np.uint8, order="C")
