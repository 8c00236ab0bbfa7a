"""Messages: `module, register, payload`, one to a write or notification, with no counter, stamp or checksum."""

import struct
from dataclasses import dataclass
from typing import TypeAlias

SERVICE = "326a9000-85cb-9195-d9dd-464cfbbae75a"
COMMAND = "326a9001-85cb-9195-d9dd-464cfbbae75a"
NOTIFY = "326a9006-85cb-9195-d9dd-464cfbbae75a"

ACCELEROMETER, SETTINGS, GYROSCOPE = 0x03, 0x11, 0x13
INFO, POWER, SAMPLING, CONFIG = 0x00, 0x01, 0x02, 0x03
READ = 0x80  # added to a register

RATE_HZ = 100
PACKED_READINGS = 3
PACKED_BYTES = 20

FAST_LINK = struct.pack("<BB4H", SETTINGS, 0x09, 6, 6, 0, 600)  # intervals of 7.5 ms, no latency, a timeout of 6 s
READ_BATTERY = bytes([SETTINGS, 0x0C | READ])
BATTERY_SINCE_REVISION = 3

Readings: TypeAlias = list[tuple[float, ...]]


@dataclass(frozen=True)
class Sensor:
    """A chip's accelerometer at 8 g or its gyroscope at 1000 degrees a second, at RATE_HZ."""

    chip: str
    module: int
    config: bytes
    packed_register: int
    packed_since_revision: int
    counts_per_unit: float

    def message(self, register: int, *payload: int) -> bytes:
        return bytes([self.module, register, *payload])

    def unpack(self, message: bytes) -> Readings | None:
        """Three readings in g or degrees a second, or None if this is another message."""
        if len(message) != PACKED_BYTES or message[0] != self.module or message[1] != self.packed_register:
            return None
        unit = self.counts_per_unit
        return [(x / unit, y / unit, z / unit) for x, y, z in struct.iter_unpack("<3h", message[2:])]


# By module, and by the implementation that the module reports: the same register means different things on the chips.
SENSORS = {
    (ACCELEROMETER, 1): Sensor("BMI160", ACCELEROMETER, b"\x28\x08", 0x1C, 1, 4096),
    (ACCELEROMETER, 4): Sensor("BMI270", ACCELEROMETER, b"\xa8\x02", 0x05, 0, 4096),
    (GYROSCOPE, 0): Sensor("BMI160", GYROSCOPE, b"\x28\x01", 0x07, 1, 32.8),
    (GYROSCOPE, 1): Sensor("BMI270", GYROSCOPE, b"\x28\x01", 0x05, 0, 32.8),
}


def configure(*sensors: Sensor) -> list[bytes]:
    return [sensor.message(CONFIG, *sensor.config) for sensor in sensors]


def start(*sensors: Sensor) -> list[bytes]:
    return [
        *(sensor.message(sensor.packed_register, 1) for sensor in sensors),
        *(sensor.message(SAMPLING, 1, 0) for sensor in sensors),
        *(sensor.message(POWER, 1) for sensor in sensors),
    ]


def stop(*sensors: Sensor) -> list[bytes]:
    return [
        *(sensor.message(POWER, 0) for sensor in sensors),
        *(sensor.message(SAMPLING, 0, 1) for sensor in sensors),
        *(sensor.message(sensor.packed_register, 0) for sensor in sensors),
    ]


def battery_percent(message: bytes) -> int | None:
    return message[2] if message.startswith(READ_BATTERY) and len(message) > 2 else None
