"""Asks one person for their samples."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from biostation.core.errors import DeviceError, TryAgain
from biostation.core.samples import Sample
from biostation.drivers import Driver
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Features
from biostation.edge.modalities.trait import Challenge, Endpointer
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.station.capture import capture
from biostation.edge.station.desk import Desk
from biostation.edge.station.slots import delete_retired_slots
from biostation.edge.vault import Vault
from biostation.edge.verifier.decision import Presentation, Status, TraitResult
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.probe import Probe, probe_of
from biostation.edge.verifier.register import Register, Summons

SPARE_TRIES = 3  # for each trait of an enrolment
UNIT_PROMPT = "Put your finger on the vein unit, and lift it each time it signals."


@dataclass(frozen=True)
class Dialogue:
    desk: Desk
    vault: Vault
    models: ModelStore
    attendant: Attendant

    @contextmanager
    def enrolling(self, devices: Sequence[str]) -> Iterator[list[Probe]]:
        """Every device's probes. A unit's slot that has not been stored by the end of the block is given up."""
        drivers = {device: self.desk.open(device) for device in devices}  # a dead one is found before anyone signs
        slots: dict[str, tuple[str, int]] = {}
        try:
            given = []
            for device, driver in drivers.items():
                if isinstance(driver, SlotUnit):
                    delete_retired_slots(self.desk, self.vault, [device])
                    slots[device] = driver.unit, self.vault.reserve_slot(driver.unit, driver.capacity)
                    given.append(self._probe(self._ask_unit(device, partial(driver.enrol, slots[device][1]))))
                else:
                    given += self._usable_probes(device)
            yield given
        finally:
            for unit, slot in slots.values():
                self.vault.release_slot(unit, slot)

    def sample_to_verify(
        self, device: str, slots: Mapping[str, int], hint: str | None = None
    ) -> Presentation | TraitResult:
        """The sample, or why there is none. The other traits may still decide."""
        driver = self.desk.drivers[device]
        missed = partial(TraitResult, driver.trait, origin=self.desk.origin_of(device))
        try:
            if not isinstance(driver, SlotUnit):
                return self._capture(Request(driver.trait, device, TRAITS[driver.trait].prompt, hint=hint))
            slot = slots.get(driver.unit)
            if slot is None:
                return missed(Status.NOT_ENROLLED, note=f"The client has no slot in {driver.unit}.")
            delete_retired_slots(self.desk, self.vault, [device])
            return self._ask_unit(device, partial(driver.verify, slot), hint)
        except TryAgain as error:
            return missed(Status.UNUSABLE, note=error.remedy)
        except DeviceError as error:
            return missed(Status.DEVICE_FAULT, note=str(error))

    def summons(self, client: str, activity: str | None, *, adaptive: bool = False) -> Summons:
        sensors = frozenset((driver.trait, driver.device_model) for driver in self.desk.drivers.values())
        return Summons(client, activity, sensors, at_desk=True, adaptive=adaptive)

    def devices_to_enrol(self, register: Register, names: Sequence[str], among: Iterable[str]) -> list[str]:
        """`among` is in order of preference. The centre's clients get no closed unit: no other branch could ask it."""
        drivers = self.desk.drivers
        offered = {
            each: drivers[each] for each in among if not (register.remote and isinstance(drivers[each], SlotUnit))
        }
        return sorted(Desk(offered).choose(names), key=list(drivers).index)

    def test_capture(self, device: str) -> Features:
        trait = TRAITS[self.desk.drivers[device].trait]
        return self._probe(self._capture(Request(trait.name, device, trait.prompt))).features

    def _probe(self, presentation: Presentation) -> Probe:
        return probe_of(self.models.default(TRAITS[presentation.trait], presentation.sample), presentation)

    def _usable_probes(self, device: str) -> list[Probe]:
        """The trait's number of them. A poor one is asked for again, with its hint."""
        trait = TRAITS[self.desk.drivers[device].trait]
        given: list[Probe] = []
        spare_tries, hint = SPARE_TRIES, None
        while len(given) < trait.enrolment_samples:
            request = Request(trait.name, device, trait.prompt, len(given) + 1, trait.enrolment_samples, hint)
            try:
                given.append(self._probe(self._capture(request)))
            except TryAgain as failure:
                if not spare_tries:
                    raise
                spare_tries, hint = spare_tries - 1, failure.remedy
            else:
                hint = None
        return given

    def _capture(self, request: Request) -> Presentation:
        trait = TRAITS[request.trait]
        if challenge := self.desk.challenge(trait):
            request = replace(request, challenge=challenge)
            challenged = _Challenged(trait.endpointer(), challenge, partial(self.attendant.begin, request))
            trait = replace(trait, endpointer=lambda: challenged)
        ask, finished = partial(self.attendant.ask, request), partial(self.attendant.finished, request)
        return self._take(request, lambda driver: capture(driver, trait, on_ready=ask, finished=finished))

    def _ask_unit(
        self, device: str, question: Callable[[Callable[[], None]], Sample], hint: str | None = None
    ) -> Presentation:
        request = Request(self.desk.drivers[device].trait, device, UNIT_PROMPT, hint=hint)
        return self._take(request, lambda _: question(partial(self.attendant.ask, request)))

    def _take(self, request: Request, obtain: Callable[[Driver], Sample]) -> Presentation:
        with self.desk.using(request.device) as driver:
            origin = self.desk.origin_of(request.device)  # known only while it is open
            try:
                sample = obtain(driver)
            finally:
                self.attendant.thank(request)
        return Presentation(request.trait, sample, request.device, origin, driver.device_model)


@dataclass
class _Challenged:
    """An endpointer that starts the challenge with the first reading, so that the two share a clock."""

    endpointer: Endpointer
    challenge: Challenge
    start: Callable[[], None]
    started: bool = False

    def feed(self, piece: Sample) -> bool:
        if not self.started:
            self.started = True
            self.start()
        return self.endpointer.feed(piece)

    def sample(self) -> Sample:
        return self.challenge.attach(self.endpointer.sample())
