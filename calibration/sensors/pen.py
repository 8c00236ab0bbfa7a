"""A pen's range of pressure, from strokes that swell from the lightest touch to a firm one."""

from collections.abc import Sequence

import numpy as np

from biostation.calibration.sensors.procedure import Bench, Fit, Procedure, Source, Step, all_pass, points
from biostation.core.errors import InputError
from biostation.core.files.sensor_tables import read_signature
from biostation.core.samples import Floats, PenTrace
from biostation.drivers.corrections import Check, Series
from biostation.drivers.corrections.series import PenCorrection

FEWEST_STROKES, WANTED_STROKES = 6, 8
FEWEST_READINGS = 30  # in a stroke
ENDS_PERCENTILES = (1, 98)
SATURATED = 0.995

SWELL = "Draw slow lines that start as lightly as you can and end as firmly as anyone would sign."
REFILL = "Seat or change the refill, and repeat. If it stays, replace the pen."


class DrawSwells(Step):
    pass


class PenProcedure(Procedure):
    kind = "pen"

    def live(self, bench: Bench) -> Fit:
        pieces = []
        for piece in bench.watch(DrawSwells(f"{SWELL} Draw {WANTED_STROKES}, of 2 s each, on the pen's paper.", 60)):
            pieces.append(piece)
            drawn = len(np.unique(np.concatenate([each.stroke for each in pieces])))
            if drawn > WANTED_STROKES:
                break
            bench.tell(f"Line {drawn} of {WANTED_STROKES}." + " Then tap the paper." * (drawn == WANTED_STROKES))
        return fit_pressure(_strokes(pieces))

    def from_files(self, sources: Sequence[Source]) -> Fit:
        traces = [trace for source in sources for trace in source.samples(PenTrace, read_signature, (".csv", ".txt"))]
        if any(trace.pressure is None or trace.pressure.max(initial=0) > 1 for trace in traces):
            raise InputError("A file has no pressure from 0 to 1", "Give it as a share of the pen's greatest force.")
        return fit_pressure([stroke for trace in traces for stroke in _strokes([trace])])


def fit_pressure(drawn: Sequence[Floats]) -> Fit:
    """From the pressures of each stroke."""
    strokes = [stroke for stroke in drawn if len(stroke) >= FEWEST_READINGS]
    checks = [Check(name="strokes", value=len(strokes), least=FEWEST_STROKES, remedy=SWELL)]
    if not all_pass(checks):
        return Fit("pressure range", checks)
    ends = np.array([np.percentile(stroke, ENDS_PERCENTILES) for stroke in strokes])
    lightest, firm = np.median(ends, axis=0)
    pressure, span = np.concatenate(strokes), firm - lightest
    checks += [
        Check(name="lightest touch", value=lightest, most=0.25, most_drift=0.05, remedy=f"{SWELL} {REFILL}"),
        Check(name="range", value=span, least=0.3, most_drift=0.15, remedy=f"{SWELL} {REFILL}"),
        Check(name="saturated", value=100 * np.mean(pressure >= SATURATED), unit="%", most=15, remedy=REFILL),
    ]
    if not all_pass(checks):
        return Fit("pressure range", checks)
    scatter = 100 * np.abs(ends - (lightest, firm)).mean(axis=0).max() / span
    checks.append(Check(name="scatter between strokes", value=scatter, unit="% of range", most=15, remedy=SWELL))

    shares = np.linspace(0, 100)
    raw, correction = np.percentile(pressure, shares), PenCorrection(lightest=lightest, span=span)
    spread = {"raw": points(shares, raw), "corrected": points(shares, correction.mapped(raw))}
    plot = Series(title="Pressure", x_label="percentile", y_label="pressure", points=spread, joined=True)
    return Fit("pressure range", checks, correction, [plot])


def _strokes(pieces: Sequence[PenTrace]) -> list[Floats]:
    pressure = np.concatenate([np.empty(0), *(piece.pressure for piece in pieces if piece.pressure is not None)])
    stroke = np.concatenate([np.empty(0), *(piece.stroke for piece in pieces)])
    return np.split(pressure, np.flatnonzero(np.diff(stroke)) + 1)
