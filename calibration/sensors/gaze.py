"""An eye tracker against nine dots, and then against five others that the fit has not seen.

The dots run to a fixed timetable on a page of their own, so they can be shown on whatever drives the tracked screen.
When they began is found from the gaze itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biostation.calibration.sensors.procedure import Bench, Fit, Procedure, Source, Step, all_pass, only, points
from biostation.core.errors import InputError
from biostation.core.files.sensor_tables import read_gaze
from biostation.core.samples import Floats, GazeTrace
from biostation.drivers.chunk import joined
from biostation.drivers.corrections import Check, Series
from biostation.drivers.corrections.series import GazeCorrection

FITTED = [(x, y) for y in (0.1, 0.5, 0.9) for x in (0.1, 0.5, 0.9)]  # shares of the screen
VALIDATING = [(0.3, 0.3), (0.7, 0.7), (0.7, 0.3), (0.3, 0.7), (0.5, 0.4)]
DOTS = np.array(FITTED + VALIDATING)
DOT_S = 2.0
SETTLED_S = (0.4, 1.7)  # into each dot's turn, counted from when the eyes arrive
FEWEST_READINGS = 20  # at each dot
SEARCH_STEP_S = 0.1
LONGEST_SEARCH_S = 600

SIT = "Sit where clients do, keep your head still, look at each dot's centre, and repeat."
TRACKER = "Check the screen's size, and run the tracker's own calibration first."


class FollowDots(Step):
    pass


FOLLOW = FollowDots(
    "Open the page from `biostation calibrate target gaze` on the tracked screen, and sit where clients do. "
    "Once recording has begun, click the page within 15 s and look at each dot.",
    len(DOTS) * DOT_S + 17,
)


@dataclass(frozen=True)
class GazeProcedure(Procedure):
    kind = "gaze"
    screen_px: tuple[int, int] = (1920, 1080)
    screen_width_mm: float = 530.0  # 24 inches
    distance_mm: float = 650.0

    def __post_init__(self) -> None:
        if not all(100 <= size <= 20_000 for size in (*self.screen_px, self.screen_width_mm, self.distance_mm)):
            raise InputError("The screen's size or distance is impossible", "Give them in pixels and millimetres.")

    def live(self, bench: Bench) -> Fit:
        trace = joined([GazeTrace(np.empty(0), np.empty((0, 2))), *bench.watch(FOLLOW)])
        assert isinstance(trace, GazeTrace)
        return self.fit(trace)

    def from_files(self, sources: Sequence[Source]) -> Fit:
        traces = (trace for source in sources for trace in source.samples(GazeTrace, read_gaze, (".csv", ".tsv")))
        return self.fit(only(traces, "recording of the dots"))

    def fit(self, trace: GazeTrace) -> Fit:
        dots_px, fitted = DOTS * self.screen_px, len(FITTED)
        looks = _looks(trace, dots_px) if len(trace.time_s) else []
        seen = sum(len(look) >= FEWEST_READINGS for look in looks)
        checks = [Check(name="dots that were looked at", value=seen, least=len(DOTS), remedy=SIT)]
        if not all_pass(checks):
            return Fit("nine points", checks)

        raw_px = np.array([np.median(look, axis=0) for look in looks])
        rows = np.column_stack([raw_px, np.ones(len(raw_px))])
        affine = np.linalg.lstsq(rows[:fitted], dots_px[:fitted])[0]
        before, after = self._degrees(raw_px, dots_px), self._degrees(rows @ affine, dots_px)
        scatter = [np.median(self._degrees(look, centre)) for look, centre in zip(looks, raw_px, strict=True)]
        stretch = 100 * np.abs(np.linalg.svd(affine[:2], compute_uv=False) - 1).max()
        checks += [
            Check(name="error before", value=before[fitted:].mean(), unit="deg", most=5, most_drift=1, remedy=TRACKER),
            Check(name="error in scale", value=stretch, unit="%", most=15, remedy=TRACKER),
            Check(name="error at the nine dots", value=after[:fitted].mean(), unit="deg", most=1, remedy=SIT),
            Check(name="validation error, mean", value=after[fitted:].mean(), unit="deg", most=1, remedy=SIT),
            Check(name="validation error, worst", value=after[fitted:].max(), unit="deg", most=1.5, remedy=SIT),
            Check(name="scatter at a dot", value=float(np.median(scatter)), unit="deg", most=1, remedy=SIT),
        ]
        places = {"dot": points(*dots_px.T), "raw": points(*raw_px.T), "corrected": points(*(rows @ affine).T)}
        plot = Series(title="Gaze at each dot", x_label="x (px)", y_label="y (px)", points=places, picture=True)
        return Fit("nine points", checks, GazeCorrection(affine=affine.T.tolist()), [plot])

    def _degrees(self, first_px: Floats, second_px: Floats) -> Floats:
        """Between two places on the screen, for eyes in front of its centre."""
        first, second = np.broadcast_arrays(self._ray(first_px), self._ray(second_px))
        sine, cosine = np.linalg.norm(np.cross(first, second), axis=-1), (first * second).sum(axis=-1)
        return np.asarray(np.degrees(np.arctan2(sine, cosine)))

    def _ray(self, place_px: Floats) -> Floats:
        place_mm = (place_px - np.divide(self.screen_px, 2)) * self.screen_width_mm / self.screen_px[0]
        return np.insert(place_mm, 2, self.distance_mm, axis=-1)


def _looks(trace: GazeTrace, dots_px: Floats) -> list[Floats]:
    """The settled gaze at each dot, with the timetable placed where the gaze is nearest to the dots."""
    time_s = trace.time_s - trace.time_s[0]
    beats_s = np.arange(0, len(dots_px) * DOT_S, SEARCH_STEP_S) + SEARCH_STEP_S / 2
    starts_s = np.arange(-DOT_S, np.clip(time_s[-1] - beats_s[-1] + DOT_S, 0, LONGEST_SEARCH_S), SEARCH_STEP_S)
    gaze_px = trace.position_px[np.searchsorted(time_s, starts_s[:, None] + beats_s).clip(0, len(time_s) - 1)]
    distances_px = np.linalg.norm(gaze_px - dots_px[(beats_s // DOT_S).astype(int)], axis=2)
    arrivals_s = starts_s[distances_px.mean(axis=1).argmin()] + DOT_S * np.arange(len(dots_px))
    return [trace.position_px[slice(*np.searchsorted(time_s, np.add(start_s, SETTLED_S)))] for start_s in arrivals_s]
