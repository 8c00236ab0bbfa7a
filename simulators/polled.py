"""A device that only answers. What is presented stays on its sensor until the driver has seen it."""

from collections.abc import Iterable

from biostation.simulators.faults import LINK_FAULTS, REFUSALS
from biostation.simulators.simulator import Simulator

PATIENCE_S = 30.0  # after which the person gives up


class PolledSimulator(Simulator[bytes]):
    """A script is what lies on the sensor, one view after another. Packets are the answers."""

    possible_faults = LINK_FAULTS | REFUSALS
    _on_sensor: bytes | None = None

    def _play(self, script: Iterable[tuple[float, bytes]]) -> None:
        with self._changed:
            for _, view in script:
                self._on_sensor = super()._sensed(view)
                self._changed.notify_all()
                if not self._changed.wait_for(self._hand_is_gone, PATIENCE_S):
                    break
            self._on_sensor = None

    def _hand_is_gone(self) -> bool:
        return self._on_sensor is None or self._cut_short or not self._plugged_in

    def _look(self, timeout_s: float = 0) -> bytes | None:
        with self._changed:
            self._changed.wait_for(lambda: self._on_sensor is not None or not self._plugged_in, timeout_s)
            return self._on_sensor

    def _withdraw(self) -> None:
        with self._changed:
            self._on_sensor = None
            self._changed.notify_all()

    def _answer(self, packets: Iterable[bytes]) -> None:
        self._emit((self._clock_s, packet) for packet in packets)

    def _sensed(self, reading: bytes) -> bytes:
        """A sensor's fault is in the view, and not in the answers."""
        return reading

    def _encode(self, reading: bytes, clock_s: float) -> bytes:
        return reading
