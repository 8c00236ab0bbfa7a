"""What a fusion method is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.core.errors import InputError
from biostation.core.samples import Floats

Flags: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Attempts:
    """A row for each attempt and a column for each matcher. Higher scores are more alike, and NaN is missing."""

    scores: Floats = field(repr=False)
    qualities: Floats = field(repr=False)  # from 0 to 1
    sources: tuple[str, ...]  # the trait behind each column
    clients: Labels | None = field(default=None, repr=False)  # whom each attempt claims to be
    probes: Labels | None = field(default=None, repr=False)  # rows of one probe are the candidates of one search

    @classmethod
    def of(
        cls,
        scores: ArrayLike,
        qualities: ArrayLike = 1.0,
        *,
        enrolled_qualities: ArrayLike | None = None,
        sources: Sequence[str] | None = None,
        clients: ArrayLike | None = None,
        probes: ArrayLike | None = None,
    ) -> Self:
        """With `enrolled_qualities`, `qualities` are the probes', and a score's is their `joint_quality`."""
        scores = np.asarray(scores, dtype=np.float64)
        if scores.ndim != 2 or not scores.shape[1] or np.isinf(scores).any():
            cause = "The scores are not a table of finite numbers"
            raise InputError(cause, "Give a row for each attempt and a column for each matcher, with NaN for none.")
        quality = _qualities(qualities, scores)
        if enrolled_qualities is not None:
            quality = joint_quality(quality, _qualities(enrolled_qualities, scores))
        names = tuple(map(str, range(scores.shape[1])) if sources is None else sources)
        labels = [None if each is None else np.asarray(each) for each in (clients, probes)]
        if len(names) != scores.shape[1] or any(each is not None and each.shape != (len(scores),) for each in labels):
            raise InputError("The labels do not fit the scores", "Give a source a column, and a client or probe a row.")
        return cls(scores, quality, names, *labels)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Labels) -> Self:
        clients, probes = (None if labels is None else labels[rows] for labels in (self.clients, self.probes))
        return replace(self, scores=self.scores[rows], qualities=self.qualities[rows], clients=clients, probes=probes)

    def columns(self, chosen: Sequence[int]) -> Self:
        sources = tuple(self.sources[column] for column in chosen)
        return replace(self, scores=self.scores[:, chosen], qualities=self.qualities[:, chosen], sources=sources)

    @property
    def present(self) -> Flags:
        return ~np.isnan(self.scores)

    @property
    def heard(self) -> Flags:
        """The attempts that have any score."""
        return np.asarray(self.present.any(axis=1))


def joint_quality(of_probe: ArrayLike, of_template: ArrayLike) -> Floats:
    """The quality of a score: the geometric mean of its two sides'."""
    return np.asarray(np.sqrt(np.multiply(of_probe, of_template)))


def rows_by_label(labels: Labels) -> dict[str, Labels]:
    order = np.argsort(labels, kind="stable")
    names, starts = np.unique(labels[order], return_index=True)
    return dict(zip(map(str, names), np.split(order, starts[1:]), strict=False))


def _qualities(values: ArrayLike, scores: Floats) -> Floats:
    qualities = np.asarray(values, dtype=np.float64)
    if qualities.shape in ((), scores.shape, scores.shape[1:]):
        qualities = np.where(np.isnan(scores), 1.0, qualities)
        if ((qualities >= 0) & (qualities <= 1)).all():
            return qualities
    raise InputError("The qualities do not fit the scores", "Give each score a quality from 0 to 1.")
