"""A desk whose devices are simulators under the unmodified drivers."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Protocol, Self

from biostation.core.errors import DeviceError
from biostation.core.samples import Sample
from biostation.drivers import Driver, make_driver
from biostation.edge.modalities.trait import Challenge, Trait
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.station.desk import Desk
from biostation.edge.verifier.decision import Origin
from biostation.simulators import SIMULATORS
from biostation.simulators.simulator import Simulator


class SimulatedDesk(Desk):
    """Inside its `with` block there is one device for each of `drivers`, named after it.

    A device that this computer cannot simulate is left out, and its error is in `unavailable`. Recordings of real
    eyes cannot follow a new dot, so play them without `challenges`.
    """

    origin = Origin.SIMULATED

    def __init__(self, drivers: Sequence[str], speed: float = math.inf, *, challenges: bool = True) -> None:
        self._plugged_in: dict[str, Driver] = {}
        super().__init__(self._plugged_in)
        self._challenges = challenges
        self.simulators: dict[str, Simulator[Any]] = {name: SIMULATORS[name](speed) for name in drivers}
        self.unavailable: dict[str, DeviceError] = {}
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            for name, simulator in self.simulators.items():
                try:
                    self._plugged_in[name] = make_driver(name, resources.enter_context(simulator).settings)
                except DeviceError as error:
                    self.unavailable[name] = error
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self.close()

    def challenge(self, trait: Trait) -> Challenge | None:
        return super().challenge(trait) if self._challenges else None

    def person(self, give: Callable[[Request], Sample]) -> Attendant:
        """Someone who answers each request with the recording that `give` returns."""
        return SimulatedPerson(self.simulators, give)


class Player(Protocol):
    """A simulator, here or in another process."""

    def present(self, sample: Sample) -> None: ...

    @property
    def playing(self) -> bool: ...

    def stop(self) -> None: ...


class SimulatedPerson(Attendant):
    def __init__(self, players: Mapping[str, Player], give: Callable[[Request], Sample]) -> None:
        self._players = players
        self._give = give
        self._giving = threading.Lock()  # several devices may ask at once, and `give` need not expect that

    def ask(self, request: Request) -> None:
        with self._giving:
            sample = self._give(request)
        self._players[request.device].present(sample)

    def finished(self, request: Request) -> bool:
        return not self._players[request.device].playing

    def thank(self, request: Request) -> None:
        self._players[request.device].stop()
