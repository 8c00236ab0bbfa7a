"""What all desks with simulators share, whether they belong to a home or not."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from biostation.core.samples import Sample
from biostation.edge.modalities.trait import Challenge, Trait
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.station.desk import Desk
from biostation.workflows.simulation.client import Player, SimulatedPerson


class PlayedDesk(Desk, ABC):
    @abstractmethod
    def player(self, device: str) -> Player | None:
        """None for a device without a simulator."""

    @abstractmethod
    def _plays_recordings(self, device: str) -> bool: ...

    def person(self, give: Callable[[Request], Sample]) -> Attendant:
        """Someone who answers each request with the recording that `give` returns."""
        return SimulatedPerson(self.player, give)

    def challenge(self, trait: Trait) -> Challenge | None:
        """Recorded eyes cannot follow a new dot."""
        devices = [name for name, driver in self.drivers.items() if driver.trait == trait.name]
        return None if all(map(self._plays_recordings, devices)) else super().challenge(trait)
