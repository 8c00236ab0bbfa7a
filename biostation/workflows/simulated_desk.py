"""A desk whose devices are simulators under the unmodified drivers."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Self

from biostation.core.errors import DeviceError
from biostation.drivers import Driver, make_driver
from biostation.edge.verifier.decision import Origin
from biostation.simulators import SIMULATORS
from biostation.simulators.simulator import Simulator
from biostation.workflows.played_desk import PlayedDesk


class SimulatedDesk(PlayedDesk):
    """Inside its `with` block there is one device for each of `drivers`, named after it.

    A device that this computer cannot simulate is left out, and its error is in `unavailable`. Recordings of real
    eyes cannot follow a new dot, so play them without `challenges`.
    """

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

    def origin_of(self, device: str) -> Origin:
        return Origin.SIMULATED

    def player(self, device: str) -> Simulator[Any] | None:
        return self.simulators.get(device)

    def _plays_recordings(self, device: str) -> bool:
        return not self._challenges
