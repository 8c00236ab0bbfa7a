"""What a calibration does to a device's stream, and where calibrations are kept.

A correction keeps a sample's axes, size and units, so templates made before it, or on another unit, still match.
"""

from biostation.drivers.corrections.record import KIND_OF_DRIVER, Check, Kind, Sensor, SensorCalibration, Series
from biostation.drivers.corrections.store import CalibrationStore
from biostation.drivers.corrections.stored import StoredCorrections

__all__ = [
    "KIND_OF_DRIVER",
    "CalibrationStore",
    "Check",
    "Kind",
    "Sensor",
    "SensorCalibration",
    "Series",
    "StoredCorrections",
]
