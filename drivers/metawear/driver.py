"""The dialogue with a MetaMotion board."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.chunk import Chunk
from biostation.drivers.driver import Driver, Poll
from biostation.drivers.links.bluetooth import BluetoothLink, BluetoothSettings
from biostation.drivers.metawear import messages
from biostation.drivers.metawear.messages import ACCELEROMETER, CONFIG, GYROSCOPE, INFO, READ, SETTINGS, Sensor
from biostation.drivers.metawear.stream import MotionStream

ANSWER_DEADLINE_S = 5.0
BATTERY_EVERY_S = 60.0


class MetaWearPen(Driver):
    trait = "signature"
    device_model = "MetaMotion"
    usual_rate_hz = messages.RATE_HZ
    Settings = BluetoothSettings
    settings: BluetoothSettings

    def _connect(self, resources: ExitStack) -> Poll:
        self._link = resources.enter_context(self.wire.link(BluetoothLink, self.settings))
        self._link.subscribe(messages.NOTIFY)
        sensors = self._discover(ACCELEROMETER, "accelerometer"), self._discover(GYROSCOPE, "gyroscope")
        self.device_model = f"MetaMotion {sensors[0].chip}"

        # A board goes on streaming for a host that crashed, so it is stopped first.
        self._send([messages.FAST_LINK, *messages.stop(*sensors), *messages.configure(*sensors)])
        for sensor in sensors:
            if self._read(sensor.message(CONFIG | READ)) != sensor.config:  # writes are not acknowledged
                raise DeviceError(Fault.PROTOCOL, "The MetaMotion did not take its settings", "Reset the board.")
        self.battery_percent, self._battery_asked_s = self._battery(), self.wire.now()

        self._stream = MotionStream(*sensors)
        resources.callback(self._stop, sensors)
        self._send(messages.start(*sensors))
        return self._poll

    def _poll(self) -> list[Chunk]:
        if self.battery_percent is not None and self.wire.now() - self._battery_asked_s > BATTERY_EVERY_S:
            self._battery_asked_s = self.wire.now()
            self._send([messages.READ_BATTERY])
        received = self._link.receive()
        for message in received:
            if (percent := messages.battery_percent(message)) is not None:
                self.battery_percent = percent
        return self._stream.feed(received, self.wire.heard_s)

    def _discover(self, module: int, name: str) -> Sensor:
        info = self._read(bytes([module, INFO | READ]))  # implementation and revision; empty if there is no such module
        sensor = messages.SENSORS.get((module, info[0])) if len(info) >= 2 else None
        if sensor is None or info[1] < sensor.packed_since_revision:
            cause = f"The MetaWear board has no {name} that this driver knows"
            raise DeviceError(Fault.PROTOCOL, cause, "Use a MetaMotion R, RL or S with current firmware.")
        return sensor

    def _battery(self) -> int | None:
        info = self._read(bytes([SETTINGS, INFO | READ]))
        if len(info) < 2 or info[1] < messages.BATTERY_SINCE_REVISION:
            return None
        return messages.battery_percent(messages.READ_BATTERY + self._read(messages.READ_BATTERY))

    def _stop(self, sensors: Iterable[Sensor]) -> None:
        with suppress(DeviceError):  # it may be out of reach already
            self._send(messages.stop(*sensors))

    def _send(self, commands: Iterable[bytes]) -> None:
        for command in commands:
            self._link.send(messages.COMMAND, command, response=False)

    def _read(self, request: bytes) -> bytes:
        self._send([request])
        deadline = self.wire.now() + ANSWER_DEADLINE_S
        while True:
            answer = self._link.receive_within(deadline - self.wire.now())
            if answer.startswith(request):
                return answer.removeprefix(request)
