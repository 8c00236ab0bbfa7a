"""Where a configured device becomes a driver: real, simulated or replayed, with its correction."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biostation.core.config import Device
from biostation.core.errors import DeviceError, InputError
from biostation.drivers import Driver
from biostation.drivers.corrections import StoredCorrections
from biostation.drivers.hosting.setup import Setup
from biostation.edge.station.loans import USUAL_LOAN_S, borrowed
from biostation.edge.station.origin import meets_simulator
from biostation.edge.verifier.decision import Origin
from biostation.edge.verifier.home import CONFIG_NAME, config_of
from biostation.simulators import Simulator
from biostation.simulators.hosted import SimulatedSetup
from biostation.simulators.replayed import ReplayedSetup
from biostation.simulators.stage import Stage


@dataclass(frozen=True)
class OpenDevice:
    name: str
    driver: Driver
    setup: Setup

    @property
    def simulator(self) -> Simulator[Any] | None:
        return self.setup.simulator if isinstance(self.setup, SimulatedSetup) else None

    @property
    def origin(self) -> Origin:
        return Origin.SIMULATED if self.setup.simulated or meets_simulator(self.driver) else Origin.LIVE


def configured(home: Path) -> dict[str, Device]:
    """The devices of station.toml, and those that a running simulation serves."""
    scene = Stage(home).scene()
    return {**config_of(home).devices, **(scene.devices if scene else {})}


def named(devices: Mapping[str, Device], name: str) -> Device:
    if name not in devices:
        remedy = f"Use one of: {', '.join(devices)}." if devices else f"Add it to {CONFIG_NAME}."
        raise InputError(f"There is no device called {name!r}", remedy)
    return devices[name]


def setups_of(home: Path) -> dict[str, Setup]:
    return {name: setup_of(home, name, device) for name, device in configured(home).items()}


def setup_of(home: Path, name: str, device: Device | None = None, *, corrected: bool = True) -> Setup:
    """Give `device` for one that is not in station.toml. Its settings are checked, and no device is touched."""
    device = device or named(configured(home), name)
    try:
        setup = _setup(home, name, device)
        if corrected and not isinstance(setup, ReplayedSetup):  # a recording brings its own correction
            setup.corrections = StoredCorrections(home, device.driver)
        setup.twin()
    except InputError as error:
        raise InputError(f"{home / CONFIG_NAME}, devices.{name}: {error.cause}", error.remedy) from None
    return setup


@contextmanager
def reserved(
    home: Path,
    name: str,
    purpose: str,
    *,
    corrected: bool = True,
    device: Device | None = None,
    for_s: float = USUAL_LOAN_S,
) -> Iterator[OpenDevice]:
    """Yours to open: a running service lends it for the block. `purpose` reads like "a calibration by anna"."""
    setup = setup_of(home, name, device, corrected=corrected)
    with ExitStack() as in_use, borrowed(home, name, purpose, for_s=for_s, on_expiry=in_use.close) as loan, in_use:
        in_use.enter_context(closing(setup))
        try:
            yield OpenDevice(name, in_use.enter_context(closing(setup.make_driver())), setup)
        except DeviceError:
            loan.check()  # if the loan has run out, that is why the device is closed
            raise


@contextmanager
def opened(
    home: Path, name: str, purpose: str, *, corrected: bool = True, device: Device | None = None
) -> Iterator[OpenDevice]:
    with reserved(home, name, purpose, corrected=corrected, device=device) as lent:
        lent.driver.open()
        yield lent


def _setup(home: Path, name: str, device: Device) -> Setup:
    if device.simulator is None:
        return Setup(device.driver, device.model_extra or {}, label=device.label)
    if recording := device.simulator.recording:
        return ReplayedSetup(device.driver, name=name, path=home / recording.expanduser(), simulation=device.simulator)
    serial = (
        device.simulator.serial or f"simulated-{device.label or name}"
    )  # never the real sensor's, nor its correction
    simulation, stage = device.simulator.model_copy(update={"serial": serial}), Stage(home)
    served = bool((scene := stage.scene()) and name in scene.devices)
    return SimulatedSetup(device.driver, label=serial, name=name, stage=stage, simulation=simulation, served=served)
