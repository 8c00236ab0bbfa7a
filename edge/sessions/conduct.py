"""Leads the person through a verification, an enrolment or a test capture."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import TypeAlias

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.sessions.ledger import Conclusion, Ledger
from biostation.edge.sessions.messages import Ending, EnrolRequest, TriggerRequest, Verdict, VerifyRequest
from biostation.edge.sessions.scenario import LOOKS, Option, Source, next_together, session_claim, sources_of, suffice
from biostation.edge.sessions.session import Session
from biostation.edge.station.dialogue import Dialogue
from biostation.edge.station.health import DeviceState
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.vault import EnrolMode
from biostation.edge.verifier.decision import Reason, Status, TraitResult
from biostation.edge.verifier.enrolment import PreparedEnrolment
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.verification import Verification

WAKE_DEADLINE_S = 15.0
WAKE_CHECK_S = 0.1
MORE_MAY_HELP = (Reason.NO_MATCH, Reason.TOO_LITTLE_EVIDENCE, Reason.UNSUPPORTED_TARGET)

Storing: TypeAlias = Callable[[], Conclusion]
"""The last step of a session, which is run inside the transaction that stores its result."""


@dataclass(frozen=True)
class Conduct:
    home: Home
    models: ModelStore
    desk: SupervisedDesk
    ledger: Ledger
    session: Session
    states: Callable[[], Mapping[str, DeviceState]]  # a trait that is switched off is faulty

    @contextmanager
    def verification(self, request: VerifyRequest) -> Iterator[Storing]:
        verification = Verification(self.home, self.models, request.client, request.activity, self.desk.traits)
        sources = sources_of(verification, self.desk.drivers, self.states())
        verification.claim = session_claim(verification)
        if not verification.claim.locked_out:
            self._gather(verification, sources)

        def store() -> Conclusion:
            decision = verification.conclude()
            scored = [result.trait for result in decision.traits if result.status is Status.SCORED]
            outcome = Verdict.ACCEPT if decision.accepted else Verdict.REFER
            return Conclusion(outcome, decision.reason, decision.explanation, scored, asdict(decision))

        yield store

    @contextmanager
    def enrolment(self, request: EnrolRequest, operator: str) -> Iterator[Storing]:
        devices = self._devices_for(request.traits)
        with self._dialogue.enrolling(devices) as given:
            prepared = PreparedEnrolment(self.models, given)

            def store() -> Conclusion:
                enrolment = prepared.store(self.home.vault, request.client, EnrolMode(request.mode), operator)
                return Conclusion(Verdict.ENROLLED, Ending.DONE, traits=[each.trait for each in enrolment.traits])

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
        """Ask until the evidence is enough, hopeless or all there is. Only `LOOKS` sets of it ever meet a threshold."""
        claim, looks = verification.claim, 0
        heard: list[Source] = []
        waiting = [source for source in sources if source.usable]
        for option in (option for source in sources for option in source.options if not source.usable):
            note = f"{option.device} or its partner is out of order or switched off."
            verification.hear(TraitResult(option.trait, Status.DEVICE_FAULT, self.desk.origin, note=note))
        while looks < LOOKS and (together := next_together(heard, waiting, claim)):
            waiting = [source for source in waiting if source not in together]
            options = [option for source in together for option in source.options]
            with ThreadPoolExecutor(len(options), thread_name_prefix="capture") as pool:
                list(pool.map(partial(self._ask, verification), options))
            decision = verification.look()
            scored = {result.trait for result in decision.traits if result.status is Status.SCORED}
            news = [source for source in together if source.options[0].trait in scored]
            heard += news
            if decision.counts_as_failure:
                self.ledger.note_failed_look(self.session.record.reference)
            if decision.reason not in MORE_MAY_HELP:
                return
            if news and suffice(heard, claim):
                looks += 1
                if (decision.evidence or 0) < -(decision.threshold or 0):
                    return  # as strongly against as it would have to be in favour

    def _ask(self, verification: Verification, option: Option) -> None:
        """An unusable sample is never scored, so another try gives an impostor no further chance."""
        self._wake(option.trait, option.device)
        hint = None
        for _ in range(self.home.config.sessions.tries):
            result = verification.hear(self._dialogue.sample_to_verify(option.device, verification.claim.client, hint))
            self.session.check()
            if result.status is not Status.UNUSABLE:
                break
            hint = result.note
        # An alarm looks like any other sample to the person, who must not learn from it.
        failed = result.status in (Status.UNUSABLE, Status.DEVICE_FAULT)
        self.session.show(option.trait, option.device, state="failed" if failed else "done", hint=None)

    def _devices_for(self, names: Sequence[str]) -> list[str]:
        """Those that are named, which must work, or else one working device for each trait."""
        states = self.states()
        by_health = sorted(self.desk.drivers, key=lambda device: states[device] is not DeviceState.READY)
        working = [device for device in by_health if states[device] in (DeviceState.READY, DeviceState.ASLEEP)]
        best_of = {self.desk.drivers[device].trait: device for device in reversed(working)}
        chosen = [name if name in self.desk.drivers else best_of.get(name, name) for name in names]
        if not working:
            raise DeviceError(Fault.ABSENT, "No device works", "See the devices' health.")
        devices = self.desk.choose(chosen or list(best_of.values()))
        for device in devices:
            self.session.show(self.desk.drivers[device].trait, device)
        for device in devices:
            if device not in working:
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
