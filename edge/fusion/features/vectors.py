"""What a feature-level method is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from biostation.core.errors import InputError
from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Flags, Labels

LARGEST_VALUE = 1e30


@dataclass(frozen=True, eq=False)
class Vectors:
    """A row for each visit, with the traits' vectors side by side. A missing trait is NaN throughout."""

    values: Floats = field(repr=False)
    trust: Floats = field(repr=False)  # in each value: 1 for a good sample, toward 0 where it is covered or noisy
    widths: Mapping[str, int]

    @classmethod
    def of(cls, traits: Mapping[str, ArrayLike], trust: Mapping[str, ArrayLike] | None = None) -> Self:
        """A table for each trait. Its `trust` is one number, one for each row, or one for each value."""
        trust = trust or {}
        try:
            tables = {name: np.asarray(traits[name], dtype=np.float32) for name in sorted(traits)}
            widths = {name: table.shape[1] for name, table in tables.items()}
            trusts = [_spread(trust.get(name, 1), table) for name, table in tables.items()]
            vectors = cls(np.hstack([*tables.values()]), np.hstack(trusts), widths)
        except (ValueError, TypeError, IndexError):
            remedy = "Give each trait a table of numbers with a row for each visit, and trust of a shape that fits it."
            raise InputError("The vectors do not line up", remedy) from None
        if vectors.values.ndim != 2 or 0 in widths.values() or (np.abs(vectors.values) > LARGEST_VALUE).any():
            raise InputError("The vectors are not tables of finite numbers", "Fill a missing trait's row with NaN.")
        if (np.isnan(vectors.values) == vectors.present[:, vectors.trait_of_column]).any():
            raise InputError("A vector is missing only in part", "Fill all of a missing trait's row with NaN.")
        if trust.keys() - widths.keys() or not ((vectors.trust >= 0) & (vectors.trust <= 1)).all():
            raise InputError("The trust does not fit the vectors", "Give values from 0 to 1, for these traits only.")
        return vectors

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Labels | slice) -> Self:
        return type(self)(self.values[rows], self.trust[rows], self.widths)

    @property
    def trait_of_column(self) -> Labels:
        return np.repeat(np.arange(len(self.widths)), list(self.widths.values()))

    @property
    def present(self) -> Flags:
        """(rows, traits)"""
        return ~np.isnan(self.values[:, np.cumsum(list(self.widths.values())) - 1])


def _spread(trust: ArrayLike, table: Floats) -> Floats:
    given = np.asarray(trust, dtype=np.float32)
    return np.where(np.isnan(table), 1, np.broadcast_to(given[:, None] if given.ndim == 1 else given, table.shape))
