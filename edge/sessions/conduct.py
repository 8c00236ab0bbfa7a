"""Leads the person through a verification, an enrolment or a test capture."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TypeAlias

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.sessions.ledger import Conclusion, Ledger
from biostation.edge.sessions.messages import Ending, EnrolRequest, TriggerRequest, Verdict, VerifyRequest
from biostation.edge.sessions.scenario import Source, next_together, sources_of
from biostation.edge.sessions.session import Session
from biostation.edge.station.dialogue import Dialogue
from biostation.edge.station.health import DeviceState
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.vault import EnrolMode, Purpose
from biostation.edge.verifier.decision import Status, TraitResult
from biostation.edge.verifier.enrolment import EnrolmentOrder
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import Register
from biostation.edge.verifier.verification import Verification

WAKE_DEADLINE_S = 15.0
WAKE_CHECK_S = 0.1

Storing: TypeAlias = Callable[[], Conclusion]
"""The last step of a session, which is run inside the transaction that stores its result."""


@dataclass(frozen=True)
class Conduct:
    home: Home
    models: ModelStore
    desk: SupervisedDesk
    ledger: Ledger
    register: Register  # the client's
    session: Session
    states: Callable[[], Mapping[str, DeviceState]]  # a trait that is switched off is faulty

    @contextmanager
    def verification(self, request: VerifyRequest) -> Iterator[Storing]:
        summons = self._dialogue.summons(request.client, request.activity, adaptive=True)
        verification = Verification(self.register, self.models, summons)
        brief = verification.brief
        if brief.gathering and not brief.claim.locked_out:
            self._ask_for_everything(verification)
        elif not (brief.shadow or brief.claim.locked_out):
            self._gather(verification, sources_of(brief, self.desk.drivers, self.states()))

        def store() -> Conclusion:
            decision = verification.conclude()
            scored = [result.trait for result in decision.traits if result.status is Status.SCORED]
            outcome = Verdict.ACCEPT if decision.accepted else Verdict.REFER
            return Conclusion(outcome, decision.reason, decision.explanation, scored, asdict(decision))

        yield store

    @contextmanager
    def enrolment(self, request: EnrolRequest, operator: str) -> Iterator[Storing]:
        devices = self._devices_for(request.traits)
        with self._dialogue.enrolling(devices) as probes:
            purposes = (Purpose.CALIBRATION,) if request.calibration_consent else ()
            order = EnrolmentOrder(
                request.client, EnrolMode(request.mode), operator, probes, request.distinct, purposes
            )
            enrol = self.register.prepare(order)

            def store() -> Conclusion:
                return Conclusion(Verdict.ENROLLED, Ending.DONE, traits=[each.trait for each in enrol().traits])

            yield store

    @contextmanager
    def test_capture(self, request: TriggerRequest) -> Iterator[Storing]:
        [device] = self._devices_for([request.trait])
        if isinstance(self.desk.drivers[device], SlotUnit):
            raise InputError(f"{device} only says yes or no to a client", "Try it with a verification.")
        features = self._dialogue.test_capture(device)
        explanation = f"Quality {features.quality:.2f}. {features.hint or ''}".strip()
        yield lambda: Conclusion(Verdict.CAPTURED, Ending.DONE, explanation, [self.desk.drivers[device].trait])

    @cached_property
    def _dialogue(self) -> Dialogue:
        return Dialogue(self.desk, self.home.vault, self.models, self.session)

    def _gather(self, verification: Verification, sources: Sequence[Source]) -> None:
        """Ask until the evidence is enough, hopeless or all there is."""
        heard: list[Source] = []
        waiting = [source for source in sources if source.usable]
        for option in (option for source in sources for option in source.options if not source.usable):
            note = f"{option.device} or its partner is out of order or switched off."
            verification.hear(
                TraitResult(option.trait, Status.DEVICE_FAULT, self.desk.origin_of(option.device), note=note)
            )
        while together := next_together(heard, waiting, verification.brief.claim):
            waiting = [source for source in waiting if source not in together]
            options = [option for source in together for option in source.options]
            with ThreadPoolExecutor(len(options), thread_name_prefix="capture") as pool:
                list(pool.map(lambda option: self._ask(verification, option.trait, option.device), options))
            glance = verification.look()
            heard += [source for source in together if source.options[0].trait in glance.scored]
            if not glance.ask_more:
                return

    def _ask_for_everything(self, verification: Verification) -> None:
        """Each enrolled trait, at the working device of the model that it was enrolled on."""
        wanted = {(held.trait, held.device_model) for held in verification.brief.held if not held.of_a_unit}
        drivers = [(each, self.desk.drivers[each]) for each, state in self.states().items() if state.usable]
        for trait, device in {d.trait: each for each, d in drivers if (d.trait, d.device_model) in wanted}.items():
            self._ask(verification, trait, device)

    def _ask(self, verification: Verification, trait: str, device: str) -> None:
        """An unusable sample is never scored, so another try gives an impostor no further chance."""
        self._wake(trait, device)
        missed = None
        for _ in range(self.home.config.sessions.tries):
            hint = missed.note if missed else None
            missed = verification.hear(self._dialogue.sample_to_verify(device, verification.brief.slots, hint))
            self.session.check()
            if missed is None or missed.status is not Status.UNUSABLE:
                break
        # An alarm looks like any other sample to the person, who must not learn from it.
        failed = missed is not None and missed.status in (Status.UNUSABLE, Status.DEVICE_FAULT)
        self.session.show(trait, device, state="failed" if failed else "done", hint=None)

    def _devices_for(self, names: Sequence[str]) -> list[str]:
        """Those that are named, which must work, or else one working device for each trait."""
        states = self.states()
        by_health = sorted(states, key=lambda each: (states[each] is not DeviceState.READY, not states[each].usable))
        if not (working := [device for device in by_health if states[device].usable]):
            raise DeviceError(Fault.ABSENT, "No device works", "See the devices' health.")
        devices = self._dialogue.devices_to_enrol(self.register, names, among=by_health if names else working)
        for device in devices:
            self.session.show(self.desk.drivers[device].trait, device)
        for device in devices:
            if not states[device].usable:
                raise DeviceError(Fault.ABSENT, f"{device} is out of order or switched off", "See its health.")
            self._wake(self.desk.drivers[device].trait, device)
        return devices

    def _wake(self, trait: str, device: str) -> None:
        deadline_s = time.monotonic() + WAKE_DEADLINE_S
        if self.states()[device] is DeviceState.ASLEEP:
            self.session.show(trait, device, state="wake")
        while self.states()[device] in (DeviceState.ASLEEP, DeviceState.STARTING) and time.monotonic() < deadline_s:
            self.session.stopped.wait(WAKE_CHECK_S)
            self.session.check()
