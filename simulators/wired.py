"""A device on a serial port."""

from collections.abc import Mapping
from contextlib import ExitStack

from biostation.simulators.links.serial_port import PseudoTerminal
from biostation.simulators.simulator import Reading, Simulator


class SerialSimulator(Simulator[Reading]):
    def __init__(self, speed: float = 1.0) -> None:
        super().__init__(speed)
        self._port = PseudoTerminal(self._receive)

    @property
    def settings(self) -> Mapping[str, object]:
        return {"port": self._port.path}

    def _plug_in(self, resources: ExitStack) -> None:
        resources.enter_context(self._port.refusing(self.refusal))

    def _receive(self, data: bytes) -> None:
        """What the driver writes, in any pieces."""

    def _send(self, packets: list[bytes]) -> None:
        self._port.write(b"".join(packets))
