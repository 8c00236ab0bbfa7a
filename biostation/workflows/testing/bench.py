"""Where a test's devices come from: a real bench, or simulators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from biostation.core.config import Device
from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.settings.simulator import SimulatorSettings
from biostation.core.validation import validated
from biostation.drivers import DRIVERS
from biostation.edge.station.attendant import Attendant
from biostation.edge.verifier.home import CONFIG_NAME, config_of
from biostation.workflows.power import Power
from biostation.workflows.simulation.control import USUAL_DRIVERS


class Missing(DeviceError):
    """A test needs a device that is not there or does not work."""


@dataclass(frozen=True)
class Bench:
    home: Path | None  # None for simulators
    seed: int
    speed: float
    source: Path | None
    power: Power | None
    attendant: Attendant

    def devices(self, wanted: Sequence[str]) -> dict[str, Device]:
        """A trait that one of the named devices gives already adds no other."""
        known, chosen = self._known(), dict[str, Device]()
        for want in wanted:
            if not isinstance(want, str):
                raise InputError(f"{want!r} is no device's name", 'List them singly, as in devices("gait", "face").')
            name = matching(want, chosen) or matching(want, known)
            if name is None and self.home:
                cause = f"The bench has no device for {want!r}"
                raise Missing(Fault.ABSENT, cause, f"Add one to {self.home / CONFIG_NAME}.")
            if name is None:
                raise InputError(f"No simulator gives {want!r}", f"Name a trait, or one of: {', '.join(known)}.")
            chosen[name] = known[name]
        return chosen

    def _known(self) -> dict[str, Device]:
        if self.home is None:
            simulator = validated(
                SimulatorSettings, {"seed": self.seed, "speed": self.speed}, "--rig-seed or --rig-speed"
            )
            return {name: Device(driver=name, simulator=simulator) for name in (*USUAL_DRIVERS, *DRIVERS.names())}
        if not (self.home / CONFIG_NAME).is_file():
            raise InputError(f"{self.home} holds no {CONFIG_NAME}", "Give --rig-bench a station's home.")
        return config_of(self.home).devices


def matching(want: str, devices: Mapping[str, Device]) -> str | None:
    """The device of this name, or else the first with this driver or this trait."""
    if want in devices:
        return want
    return next((name for name, each in devices.items() if want in (each.driver, DRIVERS[each.driver].trait)), None)
