"""The devices at one desk, and the dialogue that gets samples from them."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from biostation.core.errors import DeviceError, InputError, TryAgain
from biostation.drivers import Driver
from biostation.edge.modalities import TRAITS
from biostation.edge.station.capture import capture
from biostation.edge.verifier.decision import Origin, Presentation, Status, TraitResult
from biostation.edge.verifier.enrolment import extract
from biostation.edge.verifier.models import ModelStore

SPARE_TRIES = 3  # for each trait of an enrolment


@dataclass(frozen=True)
class Request:
    """What the person is asked for now."""

    trait: str
    device: str
    prompt: str
    number: int = 1
    total: int = 1
    hint: str | None = None  # why the last try was not good enough


class Attendant:
    """Whoever guides the person: a terminal, a screen or a test rig. This one says nothing."""

    def ask(self, request: Request) -> None:
        """Called once the device is listening. It must return at once."""

    def finished(self, request: Request) -> bool:
        """True once the person says that they are done; otherwise the capture finds its own end."""
        return False

    def thank(self, request: Request) -> None:
        """Called when the capture has ended, well or badly."""


class Desk:
    """A device is opened when it is first needed, and stays open until `close`."""

    def __init__(self, drivers: Mapping[str, Driver], origin: Origin = Origin.LIVE) -> None:
        self.drivers = drivers
        self._origin = origin
        self._opened: dict[str, ExitStack] = {}

    def close(self) -> None:
        while self._opened:
            self._opened.popitem()[1].close()

    def choose(self, names: Sequence[str] = ()) -> list[str]:
        """The devices for these names of traits or devices; with none, the first device of every trait."""
        first_of = {driver.trait: name for name, driver in reversed(list(self.drivers.items()))}
        if not self.drivers:
            raise InputError(
                "There is no sample and no device", "Give --from TRAIT=FILE, or add devices to station.toml."
            )
        for name in names:
            if name not in self.drivers and name not in first_of:
                raise InputError(f"No device gives {name!r}", f"Use one of: {', '.join({**first_of, **self.drivers})}.")
        chosen = {name if name in self.drivers else first_of[name] for name in names or first_of}
        return [name for name in self.drivers if name in chosen]

    def samples_to_enrol(self, device: str, models: ModelStore, attendant: Attendant | None) -> list[Presentation]:
        """The trait's number of usable samples. A poor one is asked for again, with its hint."""
        trait = TRAITS[self.drivers[device].trait]
        given: list[Presentation] = []
        failures: list[TryAgain] = []
        hint = None
        while len(given) < trait.enrolment_samples:
            request = Request(trait.name, device, trait.prompt, len(given) + 1, trait.enrolment_samples, hint)
            try:
                presentation = self._take(request, attendant)
                extract(models.default(trait, presentation.sample), presentation)
            except TryAgain as failure:
                failures.append(failure)
                if len(failures) > SPARE_TRIES:
                    raise
                hint = failure.remedy
            else:
                given.append(presentation)
                hint = None
        return given

    def sample_to_verify(self, device: str, attendant: Attendant | None) -> Presentation | TraitResult:
        """The sample, or why there is none. The other traits may still decide."""
        trait = TRAITS[self.drivers[device].trait]
        try:
            return self._take(Request(trait.name, device, trait.prompt), attendant)
        except TryAgain as error:
            return TraitResult(trait.name, Status.UNUSABLE, self._origin, note=error.remedy)
        except DeviceError as error:
            return TraitResult(trait.name, Status.DEVICE_FAULT, self._origin, note=str(error))

    def open(self, device: str) -> Driver:
        if device not in self._opened:
            stack = ExitStack()
            stack.enter_context(self.drivers[device])
            self._opened[device] = stack
        return self.drivers[device]

    def _take(self, request: Request, attendant: Attendant | None) -> Presentation:
        driver, guide = self.open(request.device), attendant or Attendant()
        try:
            sample = capture(
                driver,
                TRAITS[request.trait],
                on_ready=lambda: guide.ask(request),
                finished=lambda: guide.finished(request),
            )
        except DeviceError:
            self._opened.pop(request.device).close()  # the next capture opens it afresh
            raise
        finally:
            guide.thank(request)
        return Presentation(request.trait, sample, request.device, self._origin, driver.device_model)
