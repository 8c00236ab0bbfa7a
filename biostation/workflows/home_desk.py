"""The desk of a home's devices, in any mix of real, simulated and replayed ones."""

from abc import abstractmethod
from pathlib import Path

from biostation.core.samples import Sample
from biostation.drivers import Driver
from biostation.drivers.hosting.setup import Setup
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.verifier.decision import Origin
from biostation.simulators import SIMULATORS
from biostation.simulators.hosted import SimulatedSetup
from biostation.simulators.replayed import ReplayedSetup
from biostation.simulators.stage import Stage
from biostation.workflows.devices import setups_of
from biostation.workflows.played_desk import PlayedDesk
from biostation.workflows.simulation.client import SimulatedPerson


class StagedDesk(PlayedDesk):
    """Whoever the home's simulation presents stands at the simulated devices."""

    stage: Stage

    @abstractmethod
    def setup(self, device: str) -> Setup: ...

    def attended_by(self, attendant: Attendant) -> Attendant:
        if isinstance(attendant, SimulatedPerson):
            return attendant
        return SimulatedPerson(self.player, self._give, attendant)

    def challenge_seed(self) -> int | None:
        """While a simulation runs, which takes a test home. The count goes on, so no path of the dot comes twice."""
        scene = self.stage.scene()
        return scene.seed << 32 | self.stage.next_number("challenge") if scene else None

    def _plays_recordings(self, device: str) -> bool:
        setup, scene = self.setup(device), self.stage.scene()
        return isinstance(setup, ReplayedSetup) or bool(setup.simulated and scene and scene.source)

    def _give(self, request: Request) -> Sample | None:
        from biostation.workflows.simulation.people import next_sample  # a desk of real devices never gets here

        return next_sample(self.stage, SIMULATORS[self.setup(request.device).driver].plays, request)


class HomeDesk(StagedDesk):
    """Its drivers and simulators all run in this process."""

    def __init__(self, home: Path) -> None:
        self._setups = setups_of(home)
        super().__init__({name: setup.twin() for name, setup in self._setups.items()})
        self.stage = Stage(home)

    def setup(self, device: str) -> Setup:
        return self._setups[device]

    def player(self, device: str) -> SimulatedSetup | None:
        return setup if isinstance(setup := self.setup(device), SimulatedSetup) else None

    def origin_of(self, device: str) -> Origin:
        return Origin.SIMULATED if self.setup(device).simulated else super().origin_of(device)

    def open(self, device: str) -> Driver:
        if player := self.player(device):
            player.switch_on()
        return super().open(device)

    def close(self) -> None:
        super().close()
        for setup in self._setups.values():
            setup.close()
