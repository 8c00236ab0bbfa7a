"""The devices at one desk."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from biostation.core.errors import DeviceError, InputError
from biostation.drivers import Driver
from biostation.edge.modalities.trait import Challenge, Trait
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.origin import meets_simulator
from biostation.edge.verifier.decision import Origin


class Desk:
    """A device is opened when it is first needed, and stays open until `close`."""

    def __init__(self, drivers: Mapping[str, Driver]) -> None:
        self.drivers = drivers
        self._opened: set[str] = set()
        self._found_out: set[str] = set()

    @property
    def traits(self) -> set[str]:
        return {driver.trait for driver in self.drivers.values()}

    def choose(self, names: Sequence[str] = ()) -> list[str]:
        """The devices for these names of traits or devices; with none, the first device of every trait."""
        if not self.drivers:
            raise InputError(
                "There is no sample and no device",
                "Add devices to station.toml. On the command line, --from takes files.",
            )
        first_of = {driver.trait: name for name, driver in reversed(list(self.drivers.items()))}
        chosen: dict[str, str] = {}
        for name in names or first_of.values():
            device = name if name in self.drivers else first_of.get(name)
            if device is None:
                raise InputError(f"No device gives {name!r}", f"Use one of: {', '.join({**first_of, **self.drivers})}.")
            if (rival := chosen.setdefault(self.drivers[device].trait, device)) != device:
                raise InputError(f"{rival} and {device} give the same trait", "Use one at a time.")
        return [name for name in self.drivers if name in chosen.values()]

    def learn_models(self, names: Sequence[str] = ()) -> None:
        """A device tells its exact model, which picks the calibration, only once it is open."""
        for device in self.choose(names) if self.drivers else ():
            with suppress(DeviceError):
                self.open(device)

    def origin_of(self, device: str) -> Origin:
        """Ask while the device is open. Once a simulator has been met there, it never counts as live again."""
        if meets_simulator(self.drivers[device]):
            self._found_out.add(device)
        return Origin.SIMULATED if device in self._found_out else Origin.LIVE

    def attended_by(self, attendant: Attendant) -> Attendant:
        """A desk with simulators adds the person who uses them."""
        return attendant

    def challenge(self, trait: Trait) -> Challenge | None:
        return trait.challenge(self.challenge_seed()) if trait.challenge else None

    def challenge_seed(self) -> int | None:
        """None makes the challenge unpredictable."""
        return None

    def open(self, device: str) -> Driver:
        if device not in self._opened:
            self.drivers[device].open()
            self._opened.add(device)
        return self.drivers[device]

    @contextmanager
    def using(self, device: str) -> Iterator[Driver]:
        """The open driver. After a fault, the next use opens it afresh."""
        driver = self.open(device)
        try:
            yield driver
        except DeviceError:
            self._opened.remove(device)
            driver.close()
            raise

    def close(self) -> None:
        while self._opened:
            self.drivers[self._opened.pop()].close()
