"""Calibrates a home's sensors, live or from files, and looks after the results."""

from biostation.workflows.calibrating.benches import Engineer
from biostation.workflows.calibrating.jobs import (
    USUAL_PROCEDURES,
    Outcome,
    calibrate_all,
    calibrate_from_files,
    calibrate_live,
)
from biostation.workflows.calibrating.records import export, export_in_use, roll_back

__all__ = [
    "USUAL_PROCEDURES",
    "Engineer",
    "Outcome",
    "calibrate_all",
    "calibrate_from_files",
    "calibrate_live",
    "export",
    "export_in_use",
    "roll_back",
]
