"""A recording in a device's place."""

from dataclasses import dataclass
from pathlib import Path

from biostation.core.errors import InputError
from biostation.core.settings.simulator import SimulatorSettings
from biostation.drivers import Driver
from biostation.drivers.hosting.setup import Setup


@dataclass(kw_only=True)
class ReplayedSetup(Setup):
    """The recorded traffic goes through the driver again, from each opening on."""

    simulated = True

    name: str  # of the device, in the recording too
    path: Path
    simulation: SimulatorSettings

    def twin(self) -> Driver:
        from biostation.simulators.recordings import ReplayingDriver  # slow to import

        if self.simulation.faults or self.simulation.flaws:
            remedy = "For those, play it through a simulator: `biostation simulate --recording FILE`."
            raise InputError("An exact replay takes no faults and no flaws", remedy)
        return ReplayingDriver(self.path, self.name, self.simulation.speed, self.simulation.loop)

    def make_driver(self) -> Driver:
        return self.twin()
