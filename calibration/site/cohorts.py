"""A site's gathered scores, with people as mere numbers, and the calibrations that they give."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from biostation.calibration.thresholds import fit_calibration
from biostation.calibration.trials import Trial
from biostation.core.errors import InputError
from biostation.core.validation import Strict
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.verifier.shadow import Visit

ModelId = Annotated[str, Field(pattern=r"^[a-z0-9-]{1,64}\.[0-9]{1,6}\.[0-9a-f]{12}$")]


class Cohort(Strict):
    """One matcher on one model of device."""

    model_id: ModelId
    device_model: Annotated[str, Field(min_length=1, max_length=64)]
    trials: tuple[tuple[int, int, float], ...]  # who was claimed, who came, and the score

    @property
    def people(self) -> int:
        return len({person for _, person, _ in self.trials})


def cohorts_of(visits: Iterable[Visit]) -> list[Cohort]:
    """Each cohort numbers its people afresh and at random, so that none can be followed by order of arrival."""
    visits = list(visits)
    present = {visit.person for visit in visits}
    trials = defaultdict[tuple[str, str], list[tuple[str, str, float]]](list)
    for visit in visits:
        for scores in visit.scores:
            met = {visit.person: scores.own, **scores.strangers}
            found = trials[scores.model_id, scores.device_model]
            found += [(claimed, visit.person, score) for claimed, score in met.items() if claimed in present]
    cohorts = []
    for (model_id, device_model), found in sorted(trials.items()):
        number = dict(zip(present, random.SystemRandom().sample(range(len(present)), len(present)), strict=True))
        numbered = sorted((number[claimed], number[person], score) for claimed, person, score in found)
        cohorts.append(Cohort(model_id=model_id, device_model=device_model, trials=tuple(numbered)))
    return cohorts


def calibration_of(cohorts: Sequence[Cohort], forged: Calibration | None) -> Calibration:
    """Of one matcher and device model, from each site. `forged` was made on skilled forgers, whom no site meets."""
    first, people = cohorts[0], sum(cohort.people for cohort in cohorts)
    trials = [
        [Trial(f"{site}/{claimed}", f"{site}/{came}", claimed == came, score) for claimed, came, score in cohort.trials]
        for site, cohort in enumerate(cohorts)
    ]
    with_strangers = [each for each in trials if not all(trial.genuine for trial in each)]
    if not with_strangers:
        raise InputError("Nobody has met a stranger yet", "Wait for more clients.")
    data = f"{people} clients at {len(cohorts)} {'site' if len(cohorts) == 1 else 'sites'}"
    fitted = fit_calibration(*with_strangers, model_id=first.model_id, device_model=first.device_model, data=data)
    return _held_to(forged, fitted) if forged else fitted


def _held_to(forged: Calibration, site: Calibration) -> Calibration:
    """The forgers' calibration, with the site's own tail wherever its strangers do better than they."""
    tail = np.array([forged.tail_shares, forged.tail_scores])
    shares, forgers = tail[:, tail[0] > site.lowest_fmr]
    scores = np.maximum(forgers, site.impostor_score(shares))
    kept = {"tail_shares": tuple(shares.tolist()), "tail_scores": tuple(scores.tolist())}
    named = {"model_id": site.model_id, "device_model": site.device_model, "people": site.people}
    return forged.model_copy(update=kept | named | {"data": f"{site.data}, and the forgers of {forged.data}"})
