"""Fits on half the people and tests on the others, both ways round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biostation.calibration.evaluation.score_set import ScoreSet
from biostation.core.config import Activity
from biostation.core.samples import Floats
from biostation.core.settings.fusion import BUILT_IN_RULES, FITTED_RULES, FusionSettings
from biostation.edge.fusion.attempts import Attempts, Flags, rows_by_label
from biostation.edge.fusion.calibrating import calibrate, likelihood_line
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.evidence import Panel, Witness
from biostation.edge.fusion.learners import MOST_OF_A_CLASS, rows_by_pattern
from biostation.edge.fusion.method import Method, PersonalMethod
from biostation.edge.fusion.methods import FAMILIES, make_method
from biostation.edge.fusion.methods.cohort import CohortNormalised
from biostation.edge.fusion.station_rule import StationRule
from biostation.edge.verifier.policy import accepted

MOST_EARLIER_VISITS = 3  # of a client's genuine attempts, and at most half of them


class Fitting:
    """All that is learnt from one set of people."""

    def __init__(self, trials: ScoreSet) -> None:
        self.trials = trials
        self._methods: dict[str, Method] = {}
        self._rules: dict[str, StationRule] = {}

    @cached_property
    def calibrations(self) -> list[Calibration]:
        trials, calibrations = self.trials, []
        for column, name in enumerate(trials.names):
            scores, has = trials.attempts.scores[:, column], trials.attempts.present[:, column]
            genuine, impostor = scores[has & trials.genuine], scores[has & ~trials.genuine]
            distinct = trials.distinct_impostors(column)
            calibrations.append(calibrate(genuine, [impostor], data=name, distinct_impostors=distinct))
        return calibrations

    def method(self, name: str) -> Method:
        if name not in self._methods:
            self._methods[name] = make_method(name).fit(*self._material(name))
        return self._methods[name]

    def line(self, name: str) -> tuple[float, float]:
        """From the method's score to a log-likelihood ratio."""
        attempts, genuine = self._material(name)
        fused = self.method(name).score(attempts)
        return likelihood_line(*(fused[side & ~np.isnan(fused)] for side in (genuine, ~genuine)))

    def station_rule(self, name: str) -> StationRule:
        if name not in self._rules:
            self._rules[name] = StationRule.of(name, self.method(name), self.calibrations, *self._material(name))
        return self._rules[name]

    def panel(self, settings: FusionSettings, columns: Sequence[int]) -> Panel:
        witnesses = tuple(Witness(self.trials.attempts.sources[c], self.calibrations[c]) for c in columns)
        return Panel(witnesses, settings, None if settings.rule in BUILT_IN_RULES else self.station_rule(settings.rule))

    def accepts(self, settings: FusionSettings, activity: Activity, attempts: Attempts) -> Flags:
        """What a station with these settings would accept."""
        verdicts = np.zeros(len(attempts), dtype=bool)
        for columns, rows in rows_by_pattern(attempts.present):
            if len(columns):
                panel, heard = self.panel(settings, columns.tolist()), attempts[rows].columns(columns.tolist())
                weighing = panel.weigh(heard.scores.T, heard.qualities.T, activity.target_fmr)
                verdicts[rows] = accepted(activity, panel, weighing)
        return verdicts

    def _material(self, name: str) -> tuple[Attempts, Flags]:
        return self._nameless if name in FITTED_RULES else (self.trials.attempts, self.trials.genuine)

    @cached_property
    def _nameless(self) -> tuple[Attempts, Flags]:
        """Without clients, so that nothing personal is learnt, and with no more impostors than a fit needs."""
        genuine = self.trials.genuine
        kept = genuine | (np.random.default_rng(0).random(len(genuine)) * (~genuine).sum() < MOST_OF_A_CLASS)
        return replace(self.trials.attempts[kept], clients=None, probes=None), genuine[kept]


@dataclass(frozen=True)
class Fold:
    fitting: Fitting
    tested: ScoreSet  # nobody in it is in the fitting
    history: ScoreSet  # the tested people's earlier visits, and their meetings with the fitting's people

    def scores(self, name: str) -> Floats:
        method = self.fitting.method(name)
        if isinstance(method, PersonalMethod | CohortNormalised):
            history = self.history
            if isinstance(method, PersonalMethod):
                history = history[np.isin(history.clients, self.tested.clients)]
            method.adapt(history.attempts, history.genuine)
        fused = method.score(self.tested.attempts)
        if name in FAMILIES["rank"] or name in FAMILIES["decision"] or name in BUILT_IN_RULES:
            return fused
        slope, intercept = self.fitting.line(name)
        return slope * fused + intercept


class Halves:
    """Alternate people, or with a `seed` a random half. Results follow the rows of `tested`."""

    def __init__(self, trials: ScoreSet, *, with_history: bool = False, seed: int | None = None) -> None:
        people = np.union1d(trials.clients, trials.persons)
        order = np.arange(len(people)) if seed is None else np.random.default_rng(seed).permutation(len(people))
        client_half, person_half = (order[np.searchsorted(people, who)] % 2 for who in (trials.clients, trials.persons))
        earlier, across = _earlier_visits(trials) & with_history, client_half != person_half
        halves = [~across & (client_half == half) for half in (0, 1)]
        self.folds = [
            Fold(Fitting(trials[other]), trials[half & ~earlier], trials[across | (half & earlier)])
            for half, other in (halves, halves[::-1])
        ]
        self.tested = trials[np.concatenate([np.flatnonzero(half & ~earlier) for half in halves])]
        self.earlier_visits = int(earlier.sum())

    def scores(self, name: str) -> Floats:
        """Log-likelihood ratios, so that the two halves share a scale; ranks and votes stay as they are."""
        return np.concatenate([fold.scores(name) for fold in self.folds])

    def accepts(self, settings: FusionSettings, activity: Activity, spoofed: str | None = None) -> Flags:
        """A `spoofed` source gets a flawless sample and the highest score that there can be."""
        return np.concatenate(
            [fold.fitting.accepts(settings, activity, _spoofed(fold.tested.attempts, spoofed)) for fold in self.folds]
        )

    def pair_log_odds(self, name: str, pair: Sequence[int]) -> Floats:
        """Of the tested attempts that have both columns, from those two alone."""
        fused = []
        for fold in self.folds:
            attempts = fold.tested.attempts.columns(pair)
            both = attempts[np.flatnonzero(attempts.present.all(axis=1))]
            fused.append(fold.fitting.panel(FusionSettings(rule=name), pair).fuse(both.scores.T, both.qualities.T))
        return np.concatenate(fused)


def _spoofed(attempts: Attempts, source: str | None) -> Attempts:
    columns = np.array([each == source for each in attempts.sources])
    scores, qualities = np.where(columns, 1e30, attempts.scores), np.where(columns, 1, attempts.qualities)
    return replace(attempts, scores=scores, qualities=qualities)


def _earlier_visits(trials: ScoreSet) -> Flags:
    earlier, genuine = np.zeros_like(trials.genuine), np.flatnonzero(trials.genuine)
    for rows in rows_by_label(trials.clients[genuine]).values():
        earlier[genuine[rows[: min(MOST_EARLIER_VISITS, len(rows) // 2)]]] = True
    return earlier
