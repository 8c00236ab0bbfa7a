"""Weighs the scores of any subset of traits against the threshold for a target false match rate."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.core.samples import Floats
from biostation.core.settings.fusion import BUILT_IN_RULES, FusionRule, FusionSettings
from biostation.edge.fusion.belief import BELIEF_RULES, Probability, conflict, mass_from
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.station_rule import StationRule

IMPOSTOR_DRAWS = 16_384
TRIES_BETWEEN_POINTS = 2
PERSONAL_SHARE_OF_TARGET = 0.5  # one client's rule can be so narrow that few measured impostors tell how many pass it
ROUNDING_MARGIN = 1e-9


@dataclass(frozen=True)
class Witness:
    """One trait. Witnesses of one source are averaged, and taken to err together; sources are independent."""

    source: str
    calibration: Calibration


@dataclass(frozen=True)
class Weighing:
    """Of one attempt, or of a row of them. Evidence is in natural log odds that the claim is genuine."""

    each: Floats  # in the order of the witnesses
    fused: Floats
    threshold: float
    conflict: Floats
    sources_in_favour: NDArray[np.int64]


@dataclass(frozen=True)
class Panel:
    """The traits that are heard in one decision, and the rule that joins them."""

    witnesses: tuple[Witness, ...]
    settings: FusionSettings
    fitted: StationRule | None = None

    @property
    def rule(self) -> str:
        """A fitted rule decides only among sources that it knows. Scores play no part in the choice."""
        if self.settings.rule in BUILT_IN_RULES:
            return self.settings.rule
        known = self.fitted and all(witness.source in self.fitted.sources for witness in self.witnesses)
        return self.settings.rule if known else FusionRule.LIKELIHOOD_RATIO

    @property
    def sources(self) -> int:
        return len(self._members())

    @property
    def lowest_fmr(self) -> float:
        """The lowest rate that the calibrations support together, if the sources are independent."""
        groups = self._members().values()
        return math.prod(max(self.witnesses[i].calibration.lowest_fmr for i in group) for group in groups)

    def supports(self, target_fmr: float) -> bool:
        if self.lowest_fmr > target_fmr:
            return False
        threshold, best = self._limits(target_fmr)
        return best > threshold

    def weigh(self, scores: ArrayLike, qualities: ArrayLike, target_fmr: float) -> Weighing:
        """Takes a score and a quality for each witness, or a row of them for each."""
        scores, qualities = np.asarray(scores, dtype=np.float64), np.asarray(qualities, dtype=np.float64)
        if not (np.isfinite(scores).all() and ((qualities >= 0) & (qualities <= 1)).all()):
            raise ValueError("scores must be finite, and qualities from 0 to 1")
        ratios = self._each(Calibration.log_likelihood_ratio, scores)
        each = discounted = ratios * qualities
        if self.rule in BELIEF_RULES:
            masses = mass_from(self._each(Calibration.belief_log_odds, scores), qualities)
            each = _log_odds_of(masses, Probability.PIGNISTIC)
        fused = self.fuse(scores)
        if (qualities < 1).any():  # it may weaken a case but never strengthen it, or impostors would spoil samples
            fused = np.minimum(fused, self.fuse(scores, qualities))
        return Weighing(
            each=each,
            fused=fused,
            threshold=self._limits(target_fmr)[0],
            conflict=conflict(mass_from(ratios, qualities)),
            sources_in_favour=((self._by_source(each) > 0) & (self._by_source(discounted) > 0)).sum(axis=0),
        )

    def fuse(self, scores: ArrayLike, qualities: ArrayLike = 1.0) -> Floats:
        if self.rule in BELIEF_RULES:
            masses = mass_from(self._each(Calibration.belief_log_odds, scores), qualities)
            mass = BELIEF_RULES[self.rule](self._by_source(masses))
            return _log_odds_of(mass, Probability(self.settings.probability))
        log_odds = self._each(Calibration.log_likelihood_ratio, scores)
        if self.fitted is None or self.rule in BUILT_IN_RULES:
            return np.asarray(self._by_source(log_odds * np.asarray(qualities)).sum(axis=0))
        ratios, worth = (
            self._by_source(values).reshape(self.sources, -1) for values in np.broadcast_arrays(log_odds, qualities)
        )
        heard = {source: (ratios[place], worth[place]) for place, source in enumerate(self._members())}
        return self.fitted.log_odds(heard).reshape(log_odds.shape[1:])

    def impostors(self, target_fmr: float) -> tuple[Floats, Floats]:
        """Fused evidence of drawn impostors, and the share of all impostors that each stands for.

        Plain draws would hardly ever reach a rate like 1e-6, so the draws lean into the tail and are weighted back.
        """
        lean = 1 + math.log(1 / target_fmr) / (2 * self.sources)
        random = np.random.default_rng(0)
        uniform = 1 - random.random((self.sources, IMPOSTOR_DRAWS))
        shares = dict(zip(self._members(), uniform**lean, strict=True))
        weights = (lean * uniform ** (lean - 1)).prod(axis=0) / IMPOSTOR_DRAWS
        if self.rule in BUILT_IN_RULES:
            return self.fuse([w.calibration.impostor_score(shares[w.source]) for w in self.witnesses]), weights
        # A tail is known only at some points, and a fitted rule may peak anywhere between two: the worst try counts.
        shape = len(self.witnesses), IMPOSTOR_DRAWS
        tries = (np.zeros(shape), np.ones(shape), *random.random((TRIES_BETWEEN_POINTS, *shape)))
        fused = [self.fuse(self._scores_within(shares, heights)) for heights in tries]
        return np.max(fused, axis=0), weights

    def _scores_within(self, shares: Mapping[str, Floats], heights: Floats) -> list[Floats]:
        pairs = zip(self.witnesses, heights, strict=True)
        return [each.calibration.impostor_score_within(shares[each.source], height) for each, height in pairs]

    def _limits(self, target_fmr: float) -> tuple[float, float]:
        if self.fitted is None or not self.fitted.personal:
            return _remembered_limits(self, target_fmr)
        return self._own_limits(PERSONAL_SHARE_OF_TARGET * target_fmr)

    @cached_property
    def _own_limits(self) -> Callable[[float], tuple[float, float]]:
        """Remembered only by this panel, as a client's parameters must not outlive them in a shared cache."""
        return cache(partial(_limits, replace(self)))

    def _members(self) -> dict[str, list[int]]:
        """The witnesses of each source, in an order that does not depend on theirs."""
        sources = sorted({witness.source for witness in self.witnesses})
        return {source: [i for i, each in enumerate(self.witnesses) if each.source == source] for source in sources}

    def _by_source(self, values: Floats) -> Floats:
        return np.array([values[group].mean(axis=0) for group in self._members().values()])

    def _each(self, convert: Callable[[Calibration, ArrayLike], Floats], scores: ArrayLike) -> Floats:
        return np.array([convert(w.calibration, x) for w, x in zip(self.witnesses, np.asarray(scores), strict=True)])


def _log_odds_of(mass: Floats, probability: Probability) -> Floats:
    genuine, impostor = probability.sides(mass)
    return np.log(genuine / impostor)


def _limits(panel: Panel, target_fmr: float) -> tuple[float, float]:
    """The evidence that at most `target_fmr` of impostors exceed (even odds at least), and the most there can be."""
    fused, weights = panel.impostors(target_fmr)
    best_first = np.argsort(-fused)
    weights = weights[best_first]
    share_at_most = np.cumsum(weights) + 2 * np.sqrt(np.cumsum(weights**2))  # two standard errors for the draws
    first_too_many = min(int(np.searchsorted(share_at_most, target_fmr, side="right")), len(fused) - 1)
    threshold = max(float(fused[best_first[first_too_many]]), 0.0) + ROUNDING_MARGIN
    return threshold, max(float(panel.fuse([np.inf] * len(panel.witnesses))), float(fused.max()))


_remembered_limits = lru_cache(maxsize=128)(_limits)
