"""What a calibration does to a device's stream, and where calibrations are kept."""

from biostation.drivers.corrections.live import LiveCorrection
from biostation.drivers.corrections.record import KIND_OF_DRIVER, Check, Kind, SensorCalibration, Series
from biostation.drivers.corrections.store import CalibrationStore, Sensor

__all__ = [
    "KIND_OF_DRIVER",
    "CalibrationStore",
    "Check",
    "Kind",
    "LiveCorrection",
    "Sensor",
    "SensorCalibration",
    "Series",
]
