"""Who is this, if anyone? Each of N clients is held to 1/N of the target, so the target holds for the whole search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from biostation.core.config import Activity
from biostation.core.errors import InputError
from biostation.edge.verifier.decision import Decision, Origin, Presentation, Reason, TraitResult, require_live
from biostation.edge.verifier.gallery import MOST_SCANNED, Gallery
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import ALARMS
from biostation.edge.verifier.probe import Probe
from biostation.edge.verifier.register import Summons, Testimony
from biostation.edge.verifier.trial import VaultTrial
from biostation.edge.verifier.verification import testimony_of

SHORTLIST = 10
DUPLICATE_ALARM = Activity(target_fmr=0.01, sources=1)  # a false alarm costs only a second look by the operator


class Finding(StrEnum):
    IDENTIFIED = "identified"
    NOBODY = "nobody"
    SEVERAL = "several"
    TOO_LITTLE_EVIDENCE = "too_little_evidence"
    SHADOW = "shadow"


EXPLANATIONS = {
    Finding.IDENTIFIED: "One client's evidence passes the threshold for a search of this size.",
    Finding.NOBODY: "No client's evidence passes the threshold for a search of this size.",
    Finding.SEVERAL: "More than one client matches. Check their ID, and whether one person is enrolled twice.",
    Finding.TOO_LITTLE_EVIDENCE: (
        "These traits cannot tell one client from so many. Add a trait, or calibrate on more people; "
        f"past {MOST_SCANNED} clients, one of the traits must be the face."
    ),
    Finding.SHADOW: "The station is in shadow mode, and identifies nobody.",
}


@dataclass(frozen=True)
class Identification:
    finding: Finding
    explanation: str
    searched: int
    matches: tuple[str, ...] = ()
    decision: Decision | None = None  # stored in the history of the client who was identified

    @property
    def client(self) -> str | None:
        return self.decision.client if self.decision else None

    def __bool__(self) -> bool:
        return self.finding is Finding.IDENTIFIED


@dataclass(frozen=True)
class _Matches:
    """The clients who pass, or whose own samples these repeat, also if they are locked out."""

    trials: dict[str, VaultTrial]
    searched: int
    complete: bool  # nobody was passed over for want of a quick way to search
    judged: bool  # somebody could have passed


@dataclass(frozen=True)
class Search:
    home: Home
    models: ModelStore
    gallery: Gallery

    def traits(self) -> set[str]:
        return {model_id.partition("-")[0] for model_id in self.gallery.model_ids()}

    def identify(self, summons: Summons, samples: Sequence[Presentation | TraitResult]) -> Identification:
        """`summons` names no client. A search that fails counts against nobody, and tells no score."""
        if len({each.trait for each in samples}) < len(samples):
            raise InputError("A trait is given more than once", "Give one sample of each trait.")
        given = [testimony for each in samples for testimony in self._testimonies(each)]
        name = summons.activity or self.home.config.default_activity
        matches = self._matches(summons, given, name, self.home.config.activity(name))
        finding, decision = self._finding(matches), None
        if finding is Finding.IDENTIFIED:
            [trial] = matches.trials.values()
            if not (trial.weigh([]) and (decision := trial.conclude([]))):  # locked out, or a replay
                finding, decision = Finding.NOBODY, None
        if not decision:
            self.home.vault.record_event("identification", details={"finding": finding, "searched": matches.searched})
        named = tuple(matches.trials) if finding in (Finding.IDENTIFIED, Finding.SEVERAL) else ()
        return Identification(finding, EXPLANATIONS[finding], matches.searched, named, decision)

    def is_duplicate(self, client: str, probes: Sequence[Probe]) -> bool | None:
        """Whether an enrolment's samples are another client's, or None if they cannot show it. Nothing is stored."""
        worst_first = sorted((probe for probe in probes if not probe.slot), key=lambda probe: probe.features.quality)
        # This accepts nobody, so a live home may also weigh a device's logs.
        best = {probe.trait: replace(probe, origin=Origin.LIVE) for probe in worst_first}.values()
        summons = Summons(client, None, frozenset((probe.trait, probe.device_model) for probe in best), at_desk=False)
        matches = self._matches(summons, list(best), "duplicate check", DUPLICATE_ALARM)
        return bool(matches.trials) if matches.trials or (matches.complete and matches.judged) else None

    def _finding(self, matches: _Matches) -> Finding:
        if self.home.config.shadow:
            return Finding.SHADOW
        if len(matches.trials) > 1:
            return Finding.SEVERAL
        if not (matches.complete and matches.judged):
            return Finding.TOO_LITTLE_EVIDENCE
        return Finding.IDENTIFIED if matches.trials else Finding.NOBODY

    def _testimonies(self, given: Presentation | TraitResult) -> Sequence[Testimony]:
        """A probe by each model that some client has, or the reason why there is none."""
        if isinstance(given, TraitResult):
            return [given]
        if self.home.vault.live:
            require_live(given.origin, given.label)
        matchers = [self.models.load(each) for each in self.gallery.model_ids() if each.startswith(f"{given.trait}-")]
        testimonies = [testimony_of(each, given) for each in matchers if isinstance(given.sample, each.sample_types)]
        return [each for each in testimonies if isinstance(each, TraitResult)][:1] or testimonies

    def _matches(self, summons: Summons, given: Sequence[Testimony], name: str, activity: Activity) -> _Matches:
        probes = self._most_telling_first([each for each in given if isinstance(each, Probe)])
        missed = [each for each in given if isinstance(each, TraitResult)]
        searched, shortlist = len(self.gallery), self.gallery.shortlist(probes, SHORTLIST)
        bar = Activity.model_construct(target_fmr=activity.target_fmr / max(searched, 1), sources=activity.sources)
        begin = partial(VaultTrial, self.home, self.models, bar=(name, bar))
        itself = self.home.vault.summary(summons.client) if summons.client else None
        trials, judged = {}, searched == bool(itself)
        for client in (each for each in shortlist if not (itself and each == itself.name)):
            trial = weighed = begin(replace(summons, client=client))
            if trial.claim.locked_out:  # still a rival, or they would pass for a client who resembles them
                weighed = begin(replace(summons, client=client, at_desk=False))
            decision = weighed.weigh([*_suited(probes, trial), *missed])
            judged |= weighed.could_suffice(decision) or decision.reason in ALARMS.values()
            if decision.accepted or decision.reason is Reason.REPLAY:
                trials[client] = trial
        return _Matches(trials, searched, shortlist.complete, judged)

    def _most_telling_first(self, probes: Sequence[Probe]) -> list[Probe]:
        """Without those that no calibration could weigh."""
        rated = [
            (calibrations[0].equal_error_rate, probe)
            for probe in probes
            if (calibrations := self.models.calibrations(probe.model_id, probe.device_model, live=self.home.vault.live))
        ]
        return [probe for _, probe in sorted(rated, key=lambda pair: pair[0])]


def _suited(probes: Sequence[Probe], trial: VaultTrial) -> list[Probe]:
    """For each trait, the probe by the model of the client's newest template."""
    by_model = {probe.model_id: probe for probe in probes}
    oldest_first = reversed(trial.brief.held)
    return list({held.trait: by_model[held.model_id] for held in oldest_first if held.model_id in by_model}.values())
