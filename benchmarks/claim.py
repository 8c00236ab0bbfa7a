"""One row of the table of the papers' claims, and what the claims share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from biostation.calibration.evaluation.figures import rates_of
from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.calibration.trials import Trial
from biostation.core.samples import Floats


@dataclass(frozen=True)
class Claim:
    statement: str
    data: str
    measured: str
    reproduced: bool


def chimeras(**trials: Sequence[Trial]) -> ScoreSet:
    """The nth person of every trait makes the nth chimera, once."""
    return ScoreSet.join([Listing.of_trials(*each).renumbered() for each in trials.items()], complete_only=True)


def lowest_eer(statement: str, data: str, tested: ScoreSet, scores: Mapping[str, Floats]) -> Claim:
    """The claim that the first of these has a lower EER than every other, by at least one genuine error's worth."""
    rates = rates_of(tested, scores, fmr=0)
    claimed, *rivals = (each.equal_error_rate for each in rates.values())
    measured = "; ".join(
        "{} {:.2%} ({:.1%}-{:.1%})".format(name, each.equal_error_rate, *each.equal_error_interval)
        for name, each in rates.items()
    )
    size = f"{tested.people} people, {tested.genuine.sum()} genuine and {(~tested.genuine).sum()} impostor trials"
    return Claim(statement, f"{data}; {size}", f"EER: {measured}", claimed + 0.5 / tested.genuine.sum() <= min(rivals))
