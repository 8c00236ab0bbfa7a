"""Which activities a site's calibrations can serve, and how many more people the others need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from biostation.core.config import Config
from biostation.edge.fusion.calibrating import FEWEST_TRIALS, RULE_OF_THREE
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.evidence import Panel, Witness
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.register import LOOKS


@dataclass(frozen=True)
class Readiness:
    activity: str
    target_fmr: float
    traits: int  # independent ones, the fewest that the activity takes
    ready: bool
    in_use: bool  # the calibrations that are installed already serve it
    more_people: int  # at least; each must give that many traits


def readiness(
    config: Config, fitted: Sequence[Calibration], installed: Sequence[Calibration], people: dict[str, int]
) -> list[Readiness]:
    """`people` is how many have been scored, by model id."""
    by_source: dict[str, int] = {}
    for model_id, count in people.items():
        by_source[_source(model_id)] = max(count, by_source.get(_source(model_id), 0))
    found = []
    for name, activity in config.every_activity.items():
        target = activity.target_fmr / LOOKS
        ready, in_use = (_serve(each, activity.sources, target, config) for each in (fitted, installed))
        have = [*sorted(by_source.values(), reverse=True), *[0] * activity.sources][activity.sources - 1]
        more = 0 if ready else max(people_for(target ** (1 / activity.sources)) - have, 1)
        found.append(Readiness(name, activity.target_fmr, activity.sources, ready, in_use, more))
    return found


def people_for(fmr: float) -> int:
    """So many have enough pairs among them to show this rate in one trait."""
    return max(FEWEST_TRIALS, math.ceil((1 + math.sqrt(1 + 8 * RULE_OF_THREE / fmr)) / 2))


def _serve(calibrations: Sequence[Calibration], sources: int, target_fmr: float, config: Config) -> bool:
    witnesses = [Witness(_source(each.model_id), each) for each in calibrations]
    panels = (Panel(chosen, config.fusion) for chosen in combinations(witnesses, sources))
    return any(panel.sources == sources and panel.supports(target_fmr) for panel in panels)


def _source(model_id: str) -> str:
    return TRAITS[model_id.partition("-")[0]].source
