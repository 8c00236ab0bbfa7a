"""Guides an engineer who turns an inertial unit over, and tells what is still missing."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biostation.calibration.sensors.imu.assessment import assess_many_positions, assess_six_positions, missing_sides
from biostation.calibration.sensors.imu.files import Session, read_session
from biostation.calibration.sensors.imu.six_position import find_parts, needed_parts
from biostation.calibration.sensors.imu.stills import SIDES, Stills, distinct_count
from biostation.calibration.sensors.procedure import Bench, Fit, Procedure, Source, Step, only
from biostation.core.errors import InputError
from biostation.core.files.sensor_tables import read_motion
from biostation.core.samples import Motion
from biostation.drivers.chunk import joined
from biostation.drivers.corrections import Check
from biostation.drivers.timing import ClockFit

WANTED_POSITIONS = 16
LOOK_EVERY_S = 1.0
SMALLEST_CLOCK_ERROR = 0.002  # a smaller one cannot be told from the link's jitter in so short a time
MOST_CLOCK_ERROR_PPM = 15_000


class LieStill(Step):
    pass


class Tumble(Step):
    pass


class SixSides(Step):
    pass


LIE_STILL = LieStill("Lay the unit on the table and leave it, while its clock is timed.", 20)
TUMBLE = Tumble(
    "Prop the unit in one position after another, for 3 s each, in a sponge or a lump of putty. "
    "Include each side up, and slants between them. Move it gently.",
    600,
)
SIX_SIDES = SixSides(
    "Lay the unit on each of its six sides, for 3 s each. If it has a gyroscope: on three sides in turn, "
    "push it against a straight edge, wait 3 s, turn it once round on the table and back against the edge, and wait.",
    600,
)


@dataclass(frozen=True)
class ImuProcedure(Procedure):
    kind = "imu"
    six_position: bool = False  # a file that has no other positions needs no telling
    clock_rate: float = 1.0  # as it was last measured live, since a file cannot tell it

    def live(self, bench: Bench) -> Fit:
        measured = _clock_rate(bench)
        rate = measured if abs(measured - 1) > SMALLEST_CLOCK_ERROR else 1.0
        fit = _assessed(Session(self._positions(bench)), rate, six_position=self.six_position)
        clock = Check(
            name="clock error",
            value=round((measured - 1) * 1e6, -2),
            unit="ppm",
            least=-MOST_CLOCK_ERROR_PPM,
            most=MOST_CLOCK_ERROR_PPM,
            most_drift=3000,
            remedy="Check the rate in the device's settings. If it is right, replace the unit.",
        )
        return replace(fit, checks=[*fit.checks, clock])

    def from_files(self, sources: Sequence[Source]) -> Fit:
        if len(sources) != 1 or sources[0].path.is_dir():
            raise InputError("An inertial unit is calibrated from one unbroken recording", "Give one file with --from.")
        [source] = sources
        if source.recorded:
            session = Session(only(source.samples(Motion, read_motion, ()), "recording"))
        else:
            session = read_session(source.path)
        positions = distinct_count(Stills.of(session.motion).upward(in_counts=session.in_counts))
        six_position = self.six_position or bool(session.parts) or positions == len(SIDES)
        return _assessed(session, self.clock_rate, six_position=six_position)

    def _positions(self, bench: Bench) -> Motion:
        pieces, looked_s = [Motion(np.empty(0), np.empty((0, 3)))], -np.inf
        for piece in bench.watch(SIX_SIDES if self.six_position else TUMBLE):
            pieces = [*pieces, piece] if len(pieces[0].time_s) else [piece]
            if len(piece.time_s) and piece.time_s[-1] - looked_s >= LOOK_EVERY_S:
                pieces, looked_s = [_whole(pieces)], piece.time_s[-1]
                if not (wanted := self._still_wanted(Stills.of(pieces[0]))):
                    break
                bench.tell(f"Still wanted: {', '.join(wanted)}.")
        return _whole(pieces)

    def _still_wanted(self, stills: Stills) -> list[str]:
        if self.six_position:
            found = find_parts(stills, in_counts=False)
            return [part for part in needed_parts(stills.motion) if part not in found]
        upward = stills.upward(in_counts=False)
        more = WANTED_POSITIONS - distinct_count(upward)
        return ([f"{more} new position{'s' * (more > 1)}"] if more > 0 else []) + missing_sides(upward)


def _assessed(session: Session, clock_rate: float, *, six_position: bool) -> Fit:
    """On true time, or else the clock's error would pass for the gyroscope's."""
    retimed = replace(session, motion=replace(session.motion, time_s=session.motion.time_s / clock_rate))
    fit = assess_six_positions(retimed) if six_position else assess_many_positions(retimed)
    return replace(fit, correction=fit.correction and fit.correction.model_copy(update={"clock_rate": clock_rate}))


def _whole(pieces: list[Motion]) -> Motion:
    whole = joined(pieces)
    assert isinstance(whole, Motion)
    return whole


def _clock_rate(bench: Bench) -> float:
    """The unit's seconds in one of the station's."""
    fit = ClockFit()
    for piece in bench.watch(LIE_STILL):
        if len(piece.time_s):
            fit.station_times(piece.time_s, time.monotonic())
    return 1 / (1 + fit.skew)
