"""The station's half of a verification. It turns samples into probes, and leaves the rest to a register."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from biostation.core.errors import InputError, SpoofSuspected, TryAgain, VaultError
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.verifier.decision import (
    Decision,
    Origin,
    Outcome,
    Presentation,
    Reason,
    Status,
    TraitResult,
    require_live,
    uncalibrated,
)
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import Claim, decide
from biostation.edge.verifier.probe import Probe, probe_of
from biostation.edge.verifier.register import Glance, Register, Summons, Testimony


class Verification:
    """Threads may `hear` different traits at once."""

    def __init__(self, register: Register, models: ModelStore, summons: Summons) -> None:
        self._models = models
        self._trial = register.begin(summons)
        self.brief = self._trial.brief
        self._news: dict[str, Testimony] = {}
        self._flawless: list[Presentation] = []
        self._to_adapt: list[Probe] = []

    def hear(self, given: Presentation | TraitResult) -> TraitResult | None:
        """Take a trait's sample. Returns the reason if it gives no features; an unusable file raises."""
        earlier = self._news.get(given.trait)
        if earlier and not (isinstance(earlier, TraitResult) and earlier.status is Status.UNUSABLE):
            raise InputError(f"{given.trait} is given more than once", "Verify with one sample of each trait.")
        self._news[given.trait] = testimony = given if isinstance(given, TraitResult) else self._testimony(given)
        return testimony if isinstance(testimony, TraitResult) else None

    def look(self) -> Glance:
        return self._trial.look(self._take_news())

    def conclude(self) -> Decision:
        return self._trial.conclude(self._take_news(), [*self._renewals(), *self._to_adapt])

    def _take_news(self) -> list[Testimony]:
        return [self._news.pop(trait) for trait in list(self._news)]

    def _testimony(self, presentation: Presentation) -> Testimony:
        """By the model of the newest template that suits the sample and has a calibration."""
        if not self.brief.claim.test:
            require_live(presentation.origin, presentation.label)
        note = "The client has no template for this trait and kind of sensor."
        result = TraitResult(presentation.trait, Status.NOT_ENROLLED, presentation.origin, note)
        for held in (held for held in self.brief.held if held.trait == presentation.trait):
            if (matcher := self._models.find(held.model_id)) is None:
                note = f"The client's template needs the model {held.model_id}, which this station lacks."
                result = replace(result, status=Status.OTHER_MODEL, note=note, model_id=held.model_id)
                continue
            if not isinstance(presentation.sample, matcher.sample_types):
                continue
            note = uncalibrated(presentation.device_model)
            result = replace(result, status=Status.NOT_CALIBRATED, note=note, model_id=held.model_id)
            if presentation.device_model not in held.calibrations and not self.brief.gathering:
                continue
            probe = testimony_of(matcher, presentation)
            if isinstance(probe, Probe) and probe.features.quality == 1:
                self._flawless.append(presentation)
                if held.adaptable:
                    self._to_adapt.append(probe)
            return probe
        return result

    def _renewals(self) -> list[Probe]:
        """The flawless samples once more, by each of this station's models that the client has no template of."""
        known, renewals = {held.model_id for held in self.brief.held}, []
        for presentation in self._flawless:
            model = self._models.default(TRAITS[presentation.trait], presentation.sample)
            if model.model_id not in known and model.fewest_samples == 1:
                with suppress(TryAgain, SpoofSuspected):
                    renewals.append(probe_of(model, presentation))
        return renewals


def testimony_of(matcher: Matcher[Any], given: Presentation) -> Testimony:
    """An unusable file raises."""
    missed = partial(TraitResult, given.trait, origin=given.origin, model_id=matcher.model_id)
    try:
        return probe_of(matcher, given)
    except TryAgain as error:
        if given.origin is Origin.FILE:
            raise
        return missed(Status.UNUSABLE, note=error.remedy)
    except SpoofSuspected as error:
        return missed(Status.SPOOF_SUSPECTED, note=f"{error.cause}.")


def verify(verification: Verification, given: Sequence[Presentation | TraitResult]) -> Decision:
    """Hear everything, then decide once. A decision that cannot be stored is a referral."""
    for each in given:
        verification.hear(each)
    try:
        return verification.conclude()
    except VaultError as error:
        return referral(verification.brief.claim, Reason.NOT_STORED, f"The decision could not be stored: {error}")


def referral(claim: Claim, reason: Reason, explanation: str) -> Decision:
    """For a fault of the station's own, on no evidence."""
    return replace(decide(claim, []), outcome=Outcome.REFER, reason=reason, explanation=explanation)
