"""One matcher's scores, as a file or a cohort gives them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from biostation.calibration.trials import Trial
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags, Labels, rows_by_label

FEWEST_LEVELS = 10  # of a score that is more than a verdict


@dataclass(frozen=True, eq=False)
class Listing:
    name: str
    scores: Floats = field(repr=False)  # NaN for a failure to acquire
    genuine: Flags = field(repr=False)
    qualities: Floats = field(repr=False)
    clients: Labels | None = field(default=None, repr=False)  # these two are known together or not at all
    persons: Labels | None = field(default=None, repr=False)  # who gave the probe; of a forgery, whom it imitates
    probes: Labels | None = field(default=None, repr=False)

    @classmethod
    def of_trials(cls, name: str, trials: Sequence[Trial]) -> Self:
        """Each person's probes must come in the same order for every client."""
        columns = zip(*((t.score, t.genuine, t.quality, t.client, t.person) for t in trials), strict=True)
        return cls(name, *map(np.array, columns))

    def __getitem__(self, rows: Labels) -> Self:
        columns = {key: value[rows] for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **columns)  # type: ignore[arg-type]

    @property
    def forged(self) -> Flags:
        return ~self.genuine & (self.clients is not None) & (self.clients == self.persons)

    @property
    def likely_failure_score(self) -> float | None:
        """A lowest score that recurs, far below all the rest, such as -1 among fractions."""
        values, counts = np.unique(self.scores[~np.isnan(self.scores)], return_counts=True)
        apart = len(values) > FEWEST_LEVELS and counts[0] > 1 and values[1] - values[0] > np.ptp(values[1:]) / 2
        return float(values[0]) if apart else None

    def renumbered(self) -> Self:
        """The nth person is called n, so that sets of unrelated people pair up into chimeras."""
        if self.clients is None or self.persons is None:
            return self
        clients, persons = np.unique([self.clients, self.persons], return_inverse=True)[1].reshape(2, -1)
        return replace(self, clients=np.char.mod("%06d", clients), persons=np.char.mod("%06d", persons), probes=None)

    def forged_in(self, others: "Listing") -> Self:
        """Every impostor of `others` signs with one of the claimed client's skilled forgeries, taken in turn."""
        assert self.clients is not None and others.clients is not None and others.persons is not None
        forgeries = self[self.forged]
        by_client = rows_by_label(self.clients[self.forged])
        strangers = others[~others.genuine & np.isin(others.clients, list(by_client))]
        picks = np.empty(len(strangers.scores), dtype=np.intp)
        for client, rows in rows_by_label(np.asarray(strangers.clients)).items():
            picks[rows] = np.resize(by_client[client], len(rows))
        parts = self[self.genuine], replace(forgeries[picks], persons=strangers.persons)
        keys = ("scores", "genuine", "qualities", "clients", "persons")
        return type(self)(self.name, *(np.concatenate([getattr(part, key) for part in parts]) for key in keys))
