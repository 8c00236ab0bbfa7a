"""A fitted method, made fit for a station.

It is fed each source's calibrated evidence, turned back into the scores that it was fitted on. So it keeps the caps
of the calibrations, and outlives a change of matcher or sensor.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Attempts, Flags
from biostation.edge.fusion.calibrating import likelihood_line
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.fitted import Fitted
from biostation.edge.fusion.method import Method, PersonalMethod

CLAIMANT = "claimant"
REMEMBERED_VISITS = 20

BySource = Mapping[str, tuple[Floats, Floats]]
"""Each source's log-likelihood ratios and qualities."""


@dataclass(eq=False)
class StationRule(Fitted):
    name: str
    method: Method
    sources: Sequence[str]  # of the method's columns
    score_lines: Floats  # (slope or intercept, column), from score to log-likelihood ratio
    fused_line: Sequence[float] = (1.0, 0.0)  # likewise, for the method's own score

    @classmethod
    def of(
        cls, name: str, method: Method, calibrations: Sequence[Calibration], attempts: Attempts, genuine: Flags
    ) -> Self:
        """From a fitted method, with the attempts that it was fitted on and the calibration of each column."""
        rule = cls(name, method, attempts.sources, np.transpose([(c.slope, c.intercept) for c in calibrations]))
        capped = np.transpose([c.log_likelihood_ratio(x) for c, x in zip(calibrations, attempts.scores.T, strict=True)])
        fused = method.score(replace(attempts, scores=rule._as_scores(capped), clients=None))
        slope, intercept = likelihood_line(*(fused[side & ~np.isnan(fused)] for side in (genuine, ~genuine)))
        return replace(rule, fused_line=(slope, intercept))

    @property
    def personal(self) -> bool:
        return isinstance(self.method, PersonalMethod)

    def log_odds(self, heard: BySource) -> Floats:
        slope, intercept = self.fused_line
        return slope * self.method.score(self._attempts(heard)) + intercept

    def for_client(self, profile: Mapping[str, Any]) -> Self:
        """With one client's parameters, which `learn` made."""
        method = copy(self.method)
        if isinstance(method, PersonalMethod):
            method.clients_ = {CLAIMANT: np.array(profile["parameters"])}
        return replace(self, method=method)

    def learn(self, profile: Mapping[str, Any] | None, visit: Mapping[str, float]) -> dict[str, Any]:
        """The client's profile after one more accepted visit, given as each source's log-likelihood ratio."""
        visits = [*(profile["visits"] if profile else []), dict(visit)][-REMEMBERED_VISITS:]
        ratios = {source: np.array([each.get(source, np.nan) for each in visits]) for source in self.sources}
        attempts = self._attempts({source: (values, np.ones(len(visits))) for source, values in ratios.items()})
        method = copy(self.method)
        assert isinstance(method, PersonalMethod)
        method.clients_ = {}
        parameters = method.adapt(attempts, np.ones(len(visits))).clients_[CLAIMANT]
        return {"visits": visits, "parameters": parameters.tolist()}

    def _attempts(self, heard: BySource) -> Attempts:
        count = len(next(iter(heard.values()))[0])
        missing = np.full(count, np.nan), np.ones(count)
        ratios, qualities = np.transpose([heard.get(source, missing) for source in self.sources], (1, 2, 0))
        clients = np.full(count, CLAIMANT) if self.personal else None
        return Attempts(self._as_scores(ratios), qualities, tuple(self.sources), clients)

    def _as_scores(self, ratios: Floats) -> Floats:
        slopes, intercepts = self.score_lines
        return np.asarray((ratios - intercepts) / slopes)


@dataclass(eq=False)
class Shortlist(Fitted):
    """What a report hands to a station: the name of its choice, and every rule that needed fitting."""

    chosen: str
    rules: dict[str, StationRule]
