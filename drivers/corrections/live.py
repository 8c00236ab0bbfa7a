"""Applies whatever calibrations a sensor has in use to its stream."""

from typing import get_args

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.drivers.chunk import Chunk
from biostation.drivers.corrections.correction import Correction
from biostation.drivers.corrections.record import Kind
from biostation.drivers.corrections.store import CalibrationStore, Sensor


class LiveCorrection:
    """Chunk in, chunk out. A sensor without a calibration is passed through."""

    def __init__(self, store: CalibrationStore, sensor: Sensor) -> None:
        self._store, self._sensor = store, sensor
        self.versions: dict[Kind, int] = {}
        self._corrections: list[Correction] = []
        self.refresh()

    def __call__(self, chunk: Chunk) -> Chunk:
        for correct in self._streams:
            chunk = correct(chunk)
        return chunk

    def refresh(self) -> None:
        """Between captures: take up a new or rolled-back calibration, and forget the stream so far."""
        try:
            versions = {kind: n for kind in get_args(Kind) if (n := self._store.version_in_use(self._sensor, kind))}
            if versions != self.versions:
                calibrations = [self._store.read(self._sensor, kind, version) for kind, version in versions.items()]
                self._corrections = [each.correction for each in calibrations if each.correction]
                self.versions = versions
        except InputError as error:  # to carry on uncorrected would be a silent error
            raise DeviceError(Fault.PROTOCOL, error.cause, error.remedy) from None
        self._streams = [correction.stream() for correction in self._corrections]
