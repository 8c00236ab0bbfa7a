"""Brings a WitMotion sensor to 100 Hz, on a serial port or over Bluetooth LE, and streams from it."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from biostation.core.errors import DeviceError, Fault
from biostation.core.validation import Strict
from biostation.drivers.driver import Driver, Poll
from biostation.drivers.links.bluetooth import BluetoothLink, BluetoothSettings
from biostation.drivers.links.framing import FrameFinder
from biostation.drivers.links.serial_port import READ_PAUSE_S, Port, SerialLink
from biostation.drivers.wire import Wire
from biostation.drivers.witmotion import frames
from biostation.drivers.witmotion.frames import CONTENT, RATE, RATE_HZ
from biostation.drivers.witmotion.stream import LongStream, ShortStream

ANSWER_DEADLINE_S = 1.5
COMMAND_PAUSE_S = 0.1

Family: TypeAlias = type[ShortStream | LongStream]
WANTED: dict[Family, dict[int, int]] = {
    ShortStream: {RATE: frames.RATE_100_HZ, CONTENT: frames.CLOCK_AND_ACCELERATION},
    LongStream: {RATE: frames.RATE_100_HZ},
}


class WitMotionSerialSettings(Strict):
    port: Port


class WitMotionSerial(Driver):
    trait = "gait"
    device_model = "WitMotion"
    usual_rate_hz = RATE_HZ
    Settings = WitMotionSerialSettings
    settings: WitMotionSerialSettings

    def _connect(self, resources: ExitStack) -> Poll:
        link = resources.enter_context(self.wire.link(SerialLink, self.settings.port, frames.FAST_BAUD))
        sensor = _Sensor(self.wire, link.send, link.receive)
        if (state := sensor.read()) is None:  # wired models leave the factory at a speed too low for 100 Hz
            link.set_baud(frames.FACTORY_BAUD)
            sensor.write({frames.BAUD: frames.BAUD_CODES[frames.FAST_BAUD]})
            link.set_baud(frames.FAST_BAUD)
            state = sensor.read()
        return sensor.start(state)


class WitMotionBle(Driver):
    trait = "gait"
    device_model = "WitMotion"
    usual_rate_hz = RATE_HZ
    Settings = BluetoothSettings
    settings: BluetoothSettings

    def _connect(self, resources: ExitStack) -> Poll:
        link = resources.enter_context(self.wire.link(BluetoothLink, self.settings))
        link.subscribe(frames.NOTIFY)
        sensor = _Sensor(self.wire, partial(link.send, frames.WRITE), lambda: b"".join(link.receive()))
        return sensor.start(sensor.read())


@dataclass(frozen=True)
class _State:
    family: Family
    registers: Mapping[int, int]

    @property
    def is_ready(self) -> bool:
        return WANTED[self.family].items() <= self.registers.items()


@dataclass
class _Sensor:
    wire: Wire
    send: Callable[[bytes], None]
    receive: Callable[[], bytes]
    heard: bool = False

    def start(self, state: _State | None) -> Poll:
        """Nothing is saved, which spares the sensor's flash. One whose output is off may answer only after this."""
        if state is None or not state.is_ready:
            self.write({**WANTED[state.family if state else LongStream], frames.BANDWIDTH: frames.BANDWIDTH_94_HZ})
            state = self.read()  # writes are not acknowledged
        if state is None and not self.heard:
            raise DeviceError(Fault.SILENT, "The WitMotion sensor does not answer", "Charge it and switch it on.")
        if state is None:
            cause = "The device does not answer as a WitMotion motion sensor"
            raise DeviceError(Fault.PROTOCOL, cause, "Use a WT901, JY901 or their kin, at 9600 or 115200 baud.")
        if not state.is_ready:
            raise DeviceError(Fault.PROTOCOL, "The WitMotion sensor did not take its settings", "Switch it off and on.")
        stream = state.family()
        return lambda: stream.feed(self.receive(), self.wire.heard_s)

    def write(self, values: Mapping[int, int]) -> None:
        for register, value in {frames.LOCK: frames.UNLOCKED, **values}.items():
            self.send(frames.command(register, value))
            self.wire.pause(COMMAND_PAUSE_S)

    def read(self) -> _State | None:
        """The shape of the answer tells the family."""
        finders: dict[Family, FrameFinder] = {ShortStream: frames.short_frames(), LongStream: frames.long_frames()}
        self.receive()
        self.send(frames.command(frames.READ, CONTENT))
        deadline = self.wire.now() + ANSWER_DEADLINE_S
        while self.wire.now() < deadline:
            self.wire.pause(READ_PAUSE_S)
            data = self.receive()
            self.heard |= bool(data)
            for family, finder in finders.items():
                for frame in finder.feed(data):
                    if registers := frames.registers(frame, CONTENT):
                        return _State(family, registers)
        return None
