"""Weighs the scores of any subset of traits against the threshold for a target false match rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.samples import Floats
from biostation.core.settings.fusion import FusionRule, FusionSettings
from biostation.edge.fusion.belief import BELIEF_RULES, Probability, conflict, mass_from
from biostation.edge.fusion.calibration import Calibration

IMPOSTOR_DRAWS = 16_384
ROUNDING_MARGIN = 1e-9


@dataclass(frozen=True)
class Witness:
    """One trait. Witnesses of one source are averaged, and taken to err together; sources are independent."""

    source: str
    calibration: Calibration


@dataclass(frozen=True)
class Weighing:
    """Evidence is in natural log odds that the claim is genuine."""

    each: tuple[float, ...]  # in the order of the witnesses
    fused: float
    threshold: float
    conflict: float
    sources_in_favour: int


@dataclass(frozen=True)
class Panel:
    """The traits that are heard in one decision, and the rule that joins them."""

    witnesses: tuple[Witness, ...]
    settings: FusionSettings

    @property
    def sources(self) -> int:
        return len(self._members())

    @property
    def lowest_fmr(self) -> float:
        """The lowest rate that the calibrations support together, if the sources are independent."""
        return math.prod(max(self.witnesses[i].calibration.lowest_fmr for i in group) for group in self._members())

    def supports(self, target_fmr: float) -> bool:
        perfect = self.fuse([np.inf] * len(self.witnesses))
        return self.lowest_fmr <= target_fmr and bool(perfect > _threshold(self, target_fmr))

    def weigh(self, scores: Sequence[float], qualities: Sequence[float], target_fmr: float) -> Weighing:
        if not (np.isfinite(scores).all() and all(0 <= quality <= 1 for quality in qualities)):
            raise ValueError("scores must be finite, and qualities from 0 to 1")
        log_odds = self._log_odds(scores)
        each = np.array([self._fuse_alone(*pair) for pair in zip(log_odds, qualities, strict=True)])
        return Weighing(
            each=tuple(each.tolist()),
            # Low quality may weaken a case but never strengthen it, or an impostor would spoil their worst sample.
            fused=float(np.minimum(self.fuse(scores), self.fuse(scores, qualities))),
            threshold=_threshold(self, target_fmr),
            conflict=float(conflict(mass_from(log_odds, qualities))),
            sources_in_favour=int((self._by_source(each) > 0).sum()),
        )

    def fuse(self, scores: Sequence[ArrayLike], qualities: ArrayLike = 1.0) -> Floats:
        """The fused evidence of a score for each witness, or of a row of scores for each."""
        log_odds = self._log_odds(scores)
        if self.settings.rule is FusionRule.LIKELIHOOD_RATIO:
            total: Floats = self._by_source(log_odds * np.asarray(qualities)).sum(axis=0)
            return total
        mass = BELIEF_RULES[self.settings.rule](self._by_source(mass_from(log_odds, qualities)))
        return _log_odds_of(mass, Probability(self.settings.probability))

    def impostors(self, target_fmr: float) -> tuple[Floats, Floats]:
        """Fused evidence of drawn impostors, and the share of all impostors that each stands for.

        Plain draws would hardly ever reach a rate like 1e-6, so the draws lean into the tail and are weighted back.
        """
        lean = 1 + math.log(1 / target_fmr) / (2 * self.sources)
        uniform = 1 - np.random.default_rng(0).random((self.sources, IMPOSTOR_DRAWS))
        place = {index: source for source, group in enumerate(self._members()) for index in group}
        shares = uniform**lean
        scores = [witness.calibration.impostor_score(shares[place[i]]) for i, witness in enumerate(self.witnesses)]
        return self.fuse(scores), (lean * shares / uniform).prod(axis=0) / IMPOSTOR_DRAWS

    def _members(self) -> list[list[int]]:
        """The witnesses of each source, in an order that does not depend on theirs."""
        sources = sorted({witness.source for witness in self.witnesses})
        return [[i for i, witness in enumerate(self.witnesses) if witness.source == source] for source in sources]

    def _by_source(self, values: Floats) -> Floats:
        return np.array([values[group].mean(axis=0) for group in self._members()])

    def _log_odds(self, scores: Sequence[ArrayLike]) -> Floats:
        by_ratio = self.settings.rule is FusionRule.LIKELIHOOD_RATIO
        convert = Calibration.log_likelihood_ratio if by_ratio else Calibration.belief_log_odds
        return np.array([convert(w.calibration, score) for w, score in zip(self.witnesses, scores, strict=True)])

    def _fuse_alone(self, log_odds: float, quality: float) -> float:
        if self.settings.rule is FusionRule.LIKELIHOOD_RATIO:
            return log_odds * quality
        return float(_log_odds_of(mass_from(log_odds, quality), Probability.PIGNISTIC))


def _log_odds_of(mass: Floats, probability: Probability) -> Floats:
    genuine, impostor = probability.sides(mass)
    return np.log(genuine / impostor)


@lru_cache(maxsize=128)
def _threshold(panel: Panel, target_fmr: float) -> float:
    """The evidence that at most `target_fmr` of impostors exceed, and never less than even odds."""
    fused, weights = panel.impostors(target_fmr)
    best_first = np.argsort(-fused)
    weights = weights[best_first]
    share_at_most = np.cumsum(weights) + 2 * np.sqrt(np.cumsum(weights**2))  # two standard errors for the draws
    first_too_many = min(int(np.searchsorted(share_at_most, target_fmr, side="right")), len(fused) - 1)
    return max(float(fused[best_first[first_too_many]]), 0.0) + ROUNDING_MARGIN
