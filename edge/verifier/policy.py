"""From each trait's result to accept, retry or refer. Only the last line of `_judge` accepts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biostation.core.clock import wall_time
from biostation.core.config import Activity
from biostation.core.settings.fusion import FusionSettings
from biostation.edge.fusion.attempts import Flags
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.evidence import Panel, Weighing, Witness
from biostation.edge.fusion.station_rule import StationRule
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.decision import Decision, Outcome, Reason, Status, TraitResult

ALARMS = {
    Status.REPLAY: Reason.REPLAY,
    Status.SPOOF_SUSPECTED: Reason.SPOOF_SUSPECTED,
    Status.INVALID_SCORE: Reason.INVALID_SCORE,
}
FAILURES = (Reason.NO_MATCH, Reason.CONFLICT, Reason.REPLAY, Reason.SPOOF_SUSPECTED)


@dataclass(frozen=True)
class Hearing:
    """A trait's result before fusion, with the calibrations that may weigh its score, most fitting first."""

    result: TraitResult
    calibrations: Sequence[Calibration] = ()


@dataclass(frozen=True)
class Claim:
    client: str
    activity_name: str
    activity: Activity
    fusion: FusionSettings
    test: bool
    locked_out: bool = False
    may_retry: bool = True


def decide(claim: Claim, hearings: Sequence[Hearing], fitted: StationRule | None = None) -> Decision:
    """Where the settings name a fitted rule and none is given, the likelihood ratio decides."""
    hearings = sorted(hearings, key=lambda hearing: hearing.result.trait)
    results = {hearing.result.trait: hearing.result for hearing in hearings}
    scored = [hearing for hearing in hearings if hearing.result.status is Status.SCORED]
    panel = _panel(claim, scored, fitted)
    weighing = None
    if scored:
        heard = [hearing.result for hearing in scored]
        scores, qualities = [r.score or 0.0 for r in heard], [r.quality or 0.0 for r in heard]
        weighing = panel.weigh(scores, qualities, claim.activity.target_fmr)
        for result, witness, evidence in zip(heard, panel.witnesses, weighing.each.tolist(), strict=True):
            results[result.trait] = replace(result, evidence=evidence, calibration=witness.calibration.data)

    traits = tuple(results.values())
    reason, explanation = _judge(claim, traits, panel, weighing)
    outcome = Outcome.ACCEPT if reason is Reason.MATCH else Outcome.REFER
    opposed = any((result.evidence or 0) < 0 for result in traits)
    failed = outcome is not Outcome.ACCEPT and (reason in FAILURES or opposed)
    if claim.may_retry and (hints := _hints_worth_a_retry(reason, traits)):
        outcome, reason, explanation = Outcome.RETRY, Reason.POOR_SAMPLE, hints
    return Decision(
        outcome=outcome,
        reason=reason,
        explanation=explanation,
        client=claim.client,
        activity=claim.activity_name,
        target_fmr=claim.activity.target_fmr,
        rule=str(panel.rule),
        traits=traits,
        evidence=float(weighing.fused) if weighing else None,
        threshold=weighing.threshold if weighing else None,
        conflict=float(weighing.conflict) if weighing else None,
        lowest_fmr=panel.lowest_fmr if weighing else None,
        counts_as_failure=failed,
        test=claim.test,
        time=wall_time().isoformat(timespec="seconds"),
    )


def accepted(activity: Activity, panel: Panel, weighing: Weighing) -> Flags:
    """Which of a row of attempts `decide` would accept, with no alarm and no lock-out."""
    possible = panel.sources >= activity.sources and panel.supports(activity.target_fmr)
    return np.asarray(possible & np.all(list(_hurdles(activity, panel, weighing).values()), axis=0))


def _hurdles(activity: Activity, panel: Panel, weighing: Weighing) -> dict[Reason, Flags]:
    """Whether the scores clear each, under the reason that is given if they do not. NaN clears none."""
    return {
        Reason.CONFLICT: weighing.conflict <= panel.settings.conflict_limit,
        Reason.NO_MATCH: weighing.fused > weighing.threshold,
        Reason.TOO_LITTLE_EVIDENCE: weighing.sources_in_favour >= activity.sources,
    }


def _panel(claim: Claim, scored: Sequence[Hearing], fitted: StationRule | None) -> Panel:
    """The first that supports the target. Scores play no part.

    The most fitting calibrations go before the largest, and a fitted rule before the likelihood ratio.
    """
    sources = [TRAITS[hearing.result.trait].source for hearing in scored]
    fitting = [hearing.calibrations[0] for hearing in scored]
    largest = [min(hearing.calibrations, key=lambda found: found.lowest_fmr) for hearing in scored]
    panels = [
        Panel(tuple(map(Witness, sources, calibrations)), claim.fusion, rule)
        for rule in (fitted, None)
        for calibrations in (fitting, largest)
    ]
    return next((panel for panel in panels if scored and panel.supports(claim.activity.target_fmr)), panels[1])


def _judge(claim: Claim, traits: Sequence[TraitResult], panel: Panel, weighing: Weighing | None) -> tuple[Reason, str]:
    activity = claim.activity
    if claim.locked_out:
        return Reason.LOCKED_OUT, "The client is locked out after repeated failures, until an assistant lifts that."
    for result in traits:
        if result.status in ALARMS:
            return ALARMS[result.status], f"{result.trait}: {result.note}"
    needs = f"The activity {claim.activity_name!r} needs {activity.sources} independent traits"
    if weighing is None or panel.sources < activity.sources:
        return Reason.TOO_LITTLE_EVIDENCE, f"{needs}, and {panel.sources} gave evidence."
    if not panel.supports(activity.target_fmr):
        return Reason.UNSUPPORTED_TARGET, (
            f"These traits' calibrations cannot show a false match rate of {activity.target_fmr:g} (at best "
            f"{panel.lowest_fmr:.2g}, if the traits are independent). Add a trait, or calibrate on more people."
        )
    explanations = {
        Reason.CONFLICT: "The traits contradict each other.",
        Reason.NO_MATCH: "The evidence does not reach the threshold.",
        Reason.TOO_LITTLE_EVIDENCE: f"{needs} in favour, and has {weighing.sources_in_favour}.",
    }
    for reason, cleared in _hurdles(activity, panel, weighing).items():
        if not cleared:
            return reason, explanations[reason]
    return Reason.MATCH, "The evidence passes the threshold."


def _hints_worth_a_retry(reason: Reason, traits: Sequence[TraitResult]) -> str:
    """Another try is for a sample that went wrong, never for a person against whom a good sample speaks."""
    poor = [r for r in traits if r.note and r.status in (Status.UNUSABLE, Status.SCORED)]
    opposed = any(result.evidence is not None and result.evidence < 0 for result in traits if result not in poor)
    if opposed or reason not in (Reason.TOO_LITTLE_EVIDENCE, Reason.UNSUPPORTED_TARGET, Reason.NO_MATCH):
        return ""
    return " ".join(f"{result.trait}: {result.note}" for result in poor)
