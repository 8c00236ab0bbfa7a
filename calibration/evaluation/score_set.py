"""The scores of several matchers on the same attempts, and who was behind each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.thresholds import distinct_impostors
from biostation.core.errors import InputError
from biostation.edge.fusion.attempts import Attempts, Flags, Labels
from biostation.edge.modalities import TRAITS


@dataclass(frozen=True, eq=False)
class ScoreSet:
    """People are numbers. Where they are not known, each probe, or else each row, stands for a person."""

    names: tuple[str, ...]
    attempts: Attempts
    genuine: Flags = field(repr=False)
    clients: Labels = field(repr=False)
    persons: Labels = field(repr=False)
    people_known: bool
    forged: tuple[bool, ...]  # for each column: its impostors are forgeries that are used more than once

    @classmethod
    def join(cls, listings: Sequence[Listing], *, complete_only: bool = False) -> Self:
        """Rows meet by their probe's name if the listings share those, else by their order for each pair of people.

        An attempt that a listing lacks is missing there, or with `complete_only` is left out.
        """
        plain = next((each for each in listings if not each.forged.any()), None)
        forged = tuple(bool(plain and each.forged.any()) for each in listings)
        listings = [one.forged_in(plain) if plain and f else one for one, f in zip(listings, forged, strict=True)]
        keys, probes = _keys(listings)
        _, first, row, heard_by = np.unique(keys @ _radix(keys), True, True, True)
        scores, qualities = np.full((len(first), len(listings)), np.nan), np.ones((len(first), len(listings)))
        column = np.repeat(np.arange(len(listings)), [len(each.scores) for each in listings])
        scores[row, column] = np.concatenate([each.scores for each in listings])
        qualities[row, column] = np.concatenate([each.qualities for each in listings])

        clients, persons, genuine, _ = keys[first].T
        people_known, probes = listings[0].clients is not None, None if probes is None else probes[first]
        if not people_known:
            clients = persons = np.arange(len(first)) if probes is None else probes
        names = tuple(each.name for each in listings)
        attempts = Attempts.of(scores, qualities, sources=[*map(source_of, names)], clients=clients, probes=probes)
        joined = cls(names, attempts, genuine > 0, clients, persons, people_known, forged)
        return joined[heard_by == len(listings)] if complete_only else joined

    def __getitem__(self, rows: Labels) -> Self:
        return replace(
            self,
            attempts=self.attempts[rows],
            genuine=self.genuine[rows],
            clients=self.clients[rows],
            persons=self.persons[rows],
        )

    @property
    def people(self) -> int | None:
        return len(np.union1d(self.clients, self.persons)) if self.people_known else None

    def distinct_impostors(self, column: int | None = None) -> int:
        """The independent impostor trials of the set, or of one column."""
        rows = ~self.genuine & (True if column is None else self.attempts.present[:, column])
        count = distinct_impostors(self.clients[rows], self.persons[rows])
        if column is not None and self.forged[column]:
            return min(count, len(np.unique(self.attempts.scores[rows, column])))
        return count


def source_of(name: str) -> str:
    """`face`, `face-sface` and `face3d_b` are one source. A name that begins with no trait is its own."""
    first_word = re.split(r"[\W_]", name.casefold())[0]
    return TRAITS[first_word].source if first_word in TRAITS.names() else name


def _keys(listings: Sequence[Listing]) -> tuple[Labels, Labels | None]:
    """For each row of each listing: (client, person, genuine, which of their attempts), and its probe if known."""
    genuine = np.concatenate([each.genuine for each in listings])
    people = np.zeros((2, len(genuine)), dtype=np.int64)
    if listings[0].clients is not None:
        labels = np.hstack([np.array([each.clients, each.persons]) for each in listings])
        people = np.unique(labels, return_inverse=True)[1].reshape(2, -1)
    probes = _shared_probes(listings)
    listing = np.repeat(np.arange(len(listings)), [len(each.scores) for each in listings])
    named = np.zeros_like(listing) if probes is None else probes
    turn = _turns(np.column_stack([listing, *people, genuine, named]))
    if probes is None and listings[0].clients is not None:  # a person's nth probe is the one that met every client
        forged = ~genuine & (people[0] == people[1])
        probes = (people[1] * (turn.max() + 1) + turn) * 2 + forged
    return np.column_stack([*people, genuine, named * (turn.max() + 1) + turn]), probes


def _shared_probes(listings: Sequence[Listing]) -> Labels | None:
    named = [each.probes for each in listings if each.probes is not None]
    if len(named) < len(listings):
        return None
    names, places = np.unique(np.concatenate(named), return_inverse=True)
    apart = len(named) > 1 and len(names) == sum(len(np.unique(probes)) for probes in named)
    return None if apart else places


def _turns(rows: Labels) -> Labels:
    """How many equal rows stand before each."""
    keys = rows @ _radix(rows)
    order = np.argsort(keys, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return turns


def _radix(rows: Labels) -> Labels:
    """The factors that fold each row of counts into one number, in the rows' order."""
    sizes = rows.max(axis=0) + 1
    if np.log2(sizes).sum() >= 63:
        raise InputError("The scores name too many people and probes", "Evaluate a part of them.")
    return np.append(np.cumprod(sizes[:0:-1])[::-1], 1)
