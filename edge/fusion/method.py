"""The one interface of every method that fuses scores, qualities, ranks or decisions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Attempts, Flags, rows_by_label
from biostation.edge.fusion.fitted import Fitted

FEWEST_OF_A_CLASS = 4  # Bayesian conciliation divides by n - 3


@dataclass(eq=False)
class Method(Fitted, ABC):
    """Fit, then score. A plain table of scores may stand for `Attempts`. Only `fit` may import scikit-learn."""

    def fit(self, attempts: Attempts | ArrayLike, genuine: ArrayLike) -> Self:
        attempts, genuine = _labelled(attempts, genuine)
        for side, name in ((genuine, "genuine"), (~genuine, "impostor")):
            if (counts := attempts.present[side].sum(axis=0)).min() < FEWEST_OF_A_CLASS:
                cause = f"Column {counts.argmin() + 1} has {counts.min()} {name} scores"
                raise InputError(cause, f"Fit on at least {FEWEST_OF_A_CLASS} of each kind for each matcher.")
        heard = attempts.heard
        self._fit(attempts[heard], genuine[heard])
        self.columns_ = len(attempts.sources)
        return self

    def score(self, attempts: Attempts | ArrayLike) -> Floats:
        """A fused score for each attempt. Higher is more alike; it is NaN only where every trait is missing."""
        attempts = self._suitable(attempts)
        heard = attempts.heard
        fused = np.full(len(attempts), np.nan)
        if heard.any():
            fused[heard] = self._score(attempts if heard.all() else attempts[heard])
        return fused

    @abstractmethod
    def _fit(self, attempts: Attempts, genuine: Flags) -> None: ...

    @abstractmethod
    def _score(self, attempts: Attempts) -> Floats:
        """Here and in `_fit`, every attempt has at least one score."""

    def _suitable(self, attempts: Attempts | ArrayLike) -> Attempts:
        attempts = attempts if isinstance(attempts, Attempts) else Attempts.of(attempts)
        if not hasattr(self, "columns_"):
            raise InputError(f"This {type(self).__name__} has not been fitted", "Call fit first.")
        if len(attempts.sources) != self.columns_:
            cause = f"The method was fitted to {self.columns_} columns, not {len(attempts.sources)}"
            raise InputError(cause, "Keep every column, and fill a missing trait with NaN.")
        return attempts


@dataclass(eq=False)
class PersonalMethod(Method):
    """Has one array of parameters for each client whom it has met, and a common one for all others."""

    def fit(self, attempts: Attempts | ArrayLike, genuine: ArrayLike) -> Self:
        self.clients_: dict[str, Floats] = {}
        return super().fit(attempts, genuine).adapt(attempts, genuine)

    def adapt(self, attempts: Attempts | ArrayLike, genuine: ArrayLike) -> Self:
        """Set the parameters of each claimed client from their attempts here, and leave all else as it is."""
        attempts, genuine = _labelled(self._suitable(attempts), genuine)
        heard = attempts.heard
        attempts, genuine = attempts[heard], genuine[heard]
        if attempts.clients is not None:
            inputs = self._inputs(attempts)
            for client, rows in rows_by_label(attempts.clients).items():
                self.clients_[client] = self._personal(inputs[rows], genuine[rows])
        return self

    def forget(self, client: str) -> None:
        self.clients_.pop(client, None)

    def _parameters(self, attempts: Attempts, common: Floats) -> Floats:
        """Along the first axis, those of each attempt's client, or one set for all."""
        if attempts.clients is None:
            return common[None]
        clients, place = np.unique(attempts.clients, return_inverse=True)
        return np.array([self.clients_.get(str(client), common) for client in clients])[place]

    @abstractmethod
    def _inputs(self, attempts: Attempts) -> Floats:
        """What the personal part sees of each attempt."""

    @abstractmethod
    def _personal(self, inputs: Floats, genuine: Flags) -> Floats:
        """One client's parameters. Either class may be absent."""


def _labelled(attempts: Attempts | ArrayLike, genuine: ArrayLike) -> tuple[Attempts, Flags]:
    attempts, labels = attempts if isinstance(attempts, Attempts) else Attempts.of(attempts), np.asarray(genuine)
    if labels.shape != (len(attempts),) or not np.isin(labels, (-1, 0, 1)).all():
        raise InputError("The labels do not fit the scores", "Give each row 1 for genuine or 0 for impostor.")
    return attempts, labels > 0
