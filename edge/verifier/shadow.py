"""Shadow mode: staff decide, and the scores of clients who consent are gathered to calibrate on."""

import math
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from biostation.core.config import Config
from biostation.core.validation import Strict
from biostation.edge.fusion.evidence import Panel, Witness
from biostation.edge.modalities import TRAITS
from biostation.edge.vault import Purpose, Vault
from biostation.edge.verifier.decision import Decision, Outcome, Reason
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import ALARMS, Claim
from biostation.edge.verifier.probe import Probe
from biostation.edge.verifier.register import Held

MOST_STRANGERS = 100  # whom one visit is compared with
MOST_VISITS = 20  # of one client, so that a regular cannot outweigh the rest


class Scores(Strict):
    """Of one sample."""

    model_id: str
    device_model: str
    own: float
    strangers: dict[str, float]  # by `Visit.person`


class Visit(Strict):
    format: Literal[1] = 1
    client: str
    person: str  # random, and known only here: once this client's records are gone, others' scores point at nobody
    decided_at: str
    scores: tuple[Scores, ...]


def in_shadow(config: Config, claim: Claim, at_desk: Sequence[Held]) -> bool:
    """By default, where the client has the traits for the activity and a live home lacks the calibrations."""
    if config.shadow is not None:
        return config.shadow
    if claim.test or len({TRAITS[held.trait].source for held in at_desk}) < claim.activity.sources:
        return False
    best = {
        held.trait: Witness(
            TRAITS[held.trait].source, min(held.calibrations.values(), key=lambda each: each.lowest_fmr)
        )
        for held in reversed(at_desk)
        if held.calibrations
    }
    panel = Panel(tuple(best.values()), claim.fusion)
    return panel.sources < claim.activity.sources or not panel.supports(claim.activity.target_fmr)


def left_to_staff(decision: Decision) -> Decision:
    """Alarms and lock-outs still say so, but nothing counts toward one. The evidence stays, for comparison."""
    if decision.reason in (*ALARMS.values(), Reason.LOCKED_OUT):
        return replace(decision, counts_as_failure=False)
    explanation = "The station is in shadow mode: check the client's identity in the usual way."
    return replace(
        decision, outcome=Outcome.REFER, reason=Reason.SHADOW, explanation=explanation, counts_as_failure=False
    )


def gather(vault: Vault, models: ModelStore, client: str, probes: Sequence[Probe], decided_at: str) -> None:
    """Score a visit against its client and earlier visitors. It counts only once someone vouches for it."""
    earlier = [each for each in vault.records_of(client, Purpose.CALIBRATION) if "scores" in each]
    if len(earlier) >= MOST_VISITS:
        return
    person = earlier[0]["person"] if earlier else secrets.token_hex(8)
    names = {person: client}
    for _, record in vault.records(Purpose.CALIBRATION):
        if len(names) > MOST_STRANGERS:
            break
        if "scores" in record:
            names[record["person"]] = record["client"]
    enrolled = {
        each: {template.model_id: template.arrays for template in vault.templates(name) if not template.adapted}
        for each, name in names.items()
    }
    scores = []
    for probe in probes:
        held = {each: templates[probe.model_id] for each, templates in enrolled.items() if probe.model_id in templates}
        if person in held and not probe.slot:
            found = models.load(probe.model_id).compare(list(held.values()), probe.features).tolist()
            if all(map(math.isfinite, found)):
                strangers = dict(zip(held, found, strict=True))
                own = strangers.pop(person)
                scores.append(
                    Scores(model_id=probe.model_id, device_model=probe.device_model, own=own, strangers=strangers)
                )
    if scores:
        visit = Visit(client=client, person=person, decided_at=decided_at, scores=tuple(scores))
        vault.add_record(client, Purpose.CALIBRATION, visit.model_dump(mode="json"))


def vouch(vault: Vault, client: str, decided_at: str) -> None:
    """Staff have checked in another way that this visitor was the client."""
    if any(each.get("decided_at") == decided_at for each in vault.records_of(client, Purpose.CALIBRATION)):
        vault.add_record(client, Purpose.CALIBRATION, {"format": 1, "vouched_for": decided_at})


def vouched_visits(vault: Vault) -> Iterator[Visit]:
    records = list(vault.records(Purpose.CALIBRATION))
    vouched = {(owner, record["vouched_for"]) for owner, record in records if "vouched_for" in record}
    # Of two visits in one second, nobody can say which was vouched for.
    visits: dict[tuple[str, str], list[Visit]] = {}
    for owner, record in records:
        if "scores" in record:
            visits.setdefault((owner, record["decided_at"]), []).append(Visit.model_validate(record))
    return (found[0] for key, found in visits.items() if key in vouched and len(found) == 1)
