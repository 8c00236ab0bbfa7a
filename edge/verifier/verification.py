"""One claim, from its first sample to a stored decision."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace

from biostation.core.errors import InputError, SpoofSuspected, TryAgain, VaultError
from biostation.core.samples import UnitAnswer
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.modalities import TRAITS
from biostation.edge.vault import Standing, StoredTemplate
from biostation.edge.verifier.decision import Decision, Origin, Outcome, Presentation, Reason, Status, TraitResult
from biostation.edge.verifier.enrolment import extract
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import Claim, Hearing, decide
from biostation.edge.verifier.renewal import renewed_templates
from biostation.edge.verifier.replay import replay_digests


class ClientChanged(InputError):
    """The client was erased or enrolled afresh while they were being verified."""


class Verification:
    """Nothing is stored before `conclude`.

    `desk_traits` are those that have a device, working or not; None for files, whose failures lock nobody out.
    """

    def __init__(
        self, home: Home, models: ModelStore, client: str, activity: str | None, desk_traits: Collection[str] | None
    ) -> None:
        self._home, self._vault, self._models, self._at_desk = home, home.vault, models, desk_traits is not None
        self._template_ids = self._vault.template_ids(client)
        self.templates = self._vault.templates(client)
        self.expected = {template.trait for template in self.templates} & set(desk_traits or ())
        self.standing = self._vault.standing(client)
        config, name = home.config, activity or home.config.default_activity
        locked_out = self._at_desk and self.standing.failures >= config.sessions.lockout_failures
        self.claim = Claim(client, name, config.activity(name), config.fusion, not self._vault.live, locked_out)
        self.hearings: dict[str, Hearing] = {}
        self._given: list[Presentation] = []
        self._digests: dict[bytes, str] = {}

    def hear(self, given: Presentation | TraitResult) -> TraitResult:
        """Take a trait's sample, or the reason why there is none. An unusable file raises."""
        if given.trait in self.hearings and self.hearings[given.trait].result.status is not Status.UNUSABLE:
            raise InputError(f"{given.trait} is given more than once", "Verify with one sample of each trait.")
        if isinstance(given, TraitResult):
            self.hearings[given.trait] = Hearing(given)
            return given
        if self._vault.live and given.origin is not Origin.LIVE:
            cause = f"{given.label}: a live home verifies only from its devices"
            raise InputError(cause, "Use a test home for files and simulators.")
        self.hearings[given.trait] = hearing = self._score(given)
        if hearing.result.status is not Status.UNUSABLE:
            self._given.append(given)
            self._digests |= dict.fromkeys(replay_digests(given.sample), given.trait)
        return hearing.result

    def look(self) -> Decision:
        """What the decision would be now."""
        for digest in self._vault.seen_before(self.claim.client, self._digests):
            heard = self.hearings[self._digests[digest]].result
            note = "This sample repeats an enrolled or earlier one."
            self.hearings[heard.trait] = Hearing(replace(heard, status=Status.REPLAY, note=note))
        self.hearings = {trait: self._if_complete(hearing) for trait, hearing in self.hearings.items()}
        return decide(self.claim, list(self.hearings.values()))

    def conclude(self) -> Decision:
        """Decide and store in one transaction, so that of two callers with one sample the second meets a replay."""
        client = self.claim.client
        with self._vault.transaction():
            if not self._template_ids <= self._vault.template_ids(client):
                raise ClientChanged(f"{client!r} was erased or enrolled afresh meanwhile", "Start again.")
            decision = self.look()
            self._vault.record_decision(client, asdict(decision), self._digests)
            if self._at_desk:
                failures = 0 if decision else self._vault.standing(client).failures + decision.counts_as_failure
                poor_traits = [result.trait for result in decision.traits if result.status is Status.UNUSABLE]
                self._vault.set_standing(client, Standing(failures, poor_traits))
            if decision.accepted:
                for template in renewed_templates(self._models, self.claim, self._given, self.hearings, self.templates):
                    self._vault.add_template(client, template, reason="strong acceptance")
        return decision

    def calibrations(self, template: StoredTemplate, device_model: str) -> list[Calibration]:
        if UnitAnswer not in self._models.load(template.model_id).sample_types:
            return self._models.calibrations(template.model_id, device_model, live=self._vault.live)
        rates = self._home.config.vein_unit
        return [Calibration.from_error_rates(template.model_id, device_model, rates.fmr, rates.fnmr)] if rates else []

    def _if_complete(self, hearing: Hearing) -> Hearing:
        """The traits of one source count only together, so that unplugging the depth camera lets no photograph in."""
        result = hearing.result
        scored = {trait for trait, heard in self.hearings.items() if heard.result.status is Status.SCORED}
        missing = [trait for trait in self.expected - scored if TRAITS[trait].source == TRAITS[result.trait].source]
        if result.trait not in scored or not missing:
            return hearing
        return Hearing(TraitResult(result.trait, Status.SET_ASIDE, result.origin, f"It counts only with {missing[0]}."))

    def _score(self, presentation: Presentation) -> Hearing:
        """Against the newest template that suits the sample and has a calibration."""
        result = TraitResult(presentation.trait, Status.NOT_ENROLLED, presentation.origin)
        note = "The client has no template for this trait and kind of sensor."
        for template in (template for template in self.templates if template.trait == presentation.trait):
            matcher = self._models.load(template.model_id)
            if not isinstance(presentation.sample, matcher.sample_types):
                continue
            result = replace(result, status=Status.NOT_CALIBRATED, model_id=template.model_id)
            note = f"There is no calibration or configured error rate for {presentation.device_model!r}."
            if not (calibrations := self.calibrations(template, presentation.device_model)):
                continue
            try:
                features = extract(matcher, presentation)
            except TryAgain as error:
                if presentation.origin is Origin.FILE:
                    raise
                return Hearing(replace(result, status=Status.UNUSABLE, note=error.remedy))
            except SpoofSuspected as error:
                return Hearing(replace(result, status=Status.SPOOF_SUSPECTED, note=f"{error.cause}."))
            score = float(matcher.compare([template.arrays], features)[0])
            if not (math.isfinite(score) and 0 <= features.quality <= 1):
                return Hearing(replace(result, status=Status.INVALID_SCORE, note="The matcher gave no finite score."))
            result = replace(result, score=score, quality=float(features.quality), note=features.hint)
            return Hearing(replace(result, status=Status.SCORED), calibrations)
        return Hearing(replace(result, note=note))


def verify(verification: Verification, given: Sequence[Presentation | TraitResult]) -> Decision:
    """Hear everything, then decide once. A decision that cannot be stored is a referral."""
    for each in given:
        verification.hear(each)
    try:
        return verification.conclude()
    except VaultError as error:
        explanation = f"The decision could not be stored: {error}"
        unheard = decide(verification.claim, [])
        return replace(unheard, outcome=Outcome.REFER, reason=Reason.NOT_STORED, explanation=explanation)
