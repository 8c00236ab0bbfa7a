"""A MetaMotion R (BMI160) or S (BMI270) on a pen."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, Literal

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Floats, Motion
from biostation.core.settings.simulator import SimulatorSettings
from biostation.drivers.metawear import messages
from biostation.drivers.metawear.messages import ACCELEROMETER, GYROSCOPE, PACKED_READINGS, RATE_HZ, READ, SETTINGS
from biostation.simulators.faults import REFUSALS, STREAM_FAULTS
from biostation.simulators.inertial import InertialSensor, altered_rows
from biostation.simulators.links.bluetooth import Peripheral, Profile
from biostation.simulators.simulator import Simulator

PROFILE = Profile(messages.SERVICE, messages.COMMAND, messages.NOTIFY, write_with_response=False)
MODULE_INFO = {
    "BMI160": {ACCELEROMETER: b"\x01\x01", GYROSCOPE: b"\x00\x01", SETTINGS: b"\x00\x03"},
    "BMI270": {ACCELEROMETER: b"\x04\x00", GYROSCOPE: b"\x01\x00", SETTINGS: b"\x00\x0a\x07\x00"},
}
BATTERY_REGISTER = bytes([SETTINGS, messages.READ_BATTERY[1] & ~READ])
BATTERY = b"\x63\x34\x10"  # 99 %, 4148 mV


class MetaWearSimulator(Simulator[Floats]):
    """A sensor streams only once it is configured, subscribed to, sampling and powered. A packet holds both sensors."""

    plays = Motion
    period_s = PACKED_READINGS / RATE_HZ
    possible_faults = STREAM_FAULTS | REFUSALS

    def __init__(self, speed: float = 1.0, chip: Literal["BMI160", "BMI270"] = "BMI270") -> None:
        super().__init__(speed)
        info = MODULE_INFO[chip]
        self.registers = {bytes([module, messages.INFO]): answer for module, answer in info.items()}
        self.registers[BATTERY_REGISTER] = BATTERY
        self._sensors = [messages.SENSORS[module, info[module][0]] for module in (ACCELEROMETER, GYROSCOPE)]
        self._peripheral = Peripheral(PROFILE, self._obey)

    @property
    def settings(self) -> Mapping[str, object]:
        return self._peripheral.settings

    def configure(self, settings: SimulatorSettings) -> None:
        super().configure(settings)
        self._peripheral.take_address_from(settings.serial)
        if settings.battery_percent is not None:
            self.registers[BATTERY_REGISTER] = bytes([settings.battery_percent]) + BATTERY[1:]

    def _plug_in(self, resources: ExitStack) -> None:
        self._inertial = InertialSensor(self.seed)
        resources.enter_context(self._peripheral.refusing(self.refusal))

    def _obey(self, message: bytes) -> None:
        module, register = message[:2]
        if register & READ:
            self._peripheral.notify([message[:2] + self.registers.get(bytes([module, register & ~READ]), b"")])
        else:
            self.registers[message[:2]] = message[2:]

    def _script(self, sample: Motion) -> Iterable[tuple[float, Floats]]:
        if sample.rotation_dps is None:
            raise InputError("The recording has no rotation", "Give a motion pen a recording with a gyroscope.")
        readings = self._inertial.replay(sample, RATE_HZ)
        ends = range(PACKED_READINGS, len(readings) + 1, PACKED_READINGS)
        return (((end - PACKED_READINGS) / RATE_HZ, readings[end - PACKED_READINGS : end]) for end in ends)

    def _rest(self) -> Floats:
        return self._inertial.rest(PACKED_READINGS)

    def _altered(self, reading: Floats, change: Callable[[Any], Any]) -> Floats:
        return altered_rows(reading, change)

    def _encode(self, reading: Floats, clock_s: float) -> bytes:
        return b"".join(
            sensor.message(sensor.packed_register) + _counts(values * sensor.counts_per_unit)
            for sensor, values in zip(self._sensors, (reading[:, :3], reading[:, 3:]), strict=True)
            if self._streams(sensor)
        )

    def _streams(self, sensor: messages.Sensor) -> bool:
        needed = [*messages.configure(sensor), *messages.start(sensor)]
        return all(self.registers.get(command[:2]) == command[2:] for command in needed)

    def _send(self, packets: list[bytes]) -> None:
        self._peripheral.stream(b"".join(packets))  # each message fills one notification exactly


def _counts(values: Floats) -> bytes:
    return np.rint(values).clip(-32768, 32767).astype("<i2").tobytes()
