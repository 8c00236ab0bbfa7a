"""Searches for the `size` of `count` features that a criterion likes best. Ties go to the lower numbers."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

Subset: TypeAlias = frozenset[int]
Criterion: TypeAlias = Callable[[Subset], float]
Search: TypeAlias = Callable[[Criterion, int, int], Subset]

PLUS, TAKE_AWAY = 2, 1


def sequential(merit: Criterion, count: int, size: int, *, forward: bool) -> Subset:
    """SFS and SBS: the best single step, again and again."""
    chosen = frozenset(() if forward else range(count))
    while len(chosen) != size:
        chosen = _step(merit, chosen, count, forward)
    return chosen


def plus_l_take_away_r(merit: Criterion, count: int, size: int) -> Subset:
    chosen: Subset = frozenset()
    while len(chosen) < size:
        goal = len(chosen) + PLUS - TAKE_AWAY
        while len(chosen) < min(goal + TAKE_AWAY, count):
            chosen = _step(merit, chosen, count, forward=True)
        while len(chosen) > min(goal, size):
            chosen = _step(merit, chosen, count, forward=False)
    return chosen


def floating(merit: Criterion, count: int, size: int, *, forward: bool) -> Subset:
    """SFFS and SBFS: after each step, go back for as long as that beats the best subset of its size so far."""
    chosen = frozenset(() if forward else range(count))
    best = {len(chosen): chosen}
    while len(chosen) != size:
        chosen = _step(merit, chosen, count, forward)
        chosen = best[len(chosen)] = max(best.get(len(chosen), chosen), chosen, key=merit)
        while merit(back := _step(merit, chosen, count, not forward)) > merit(best[len(back)]):
            chosen = best[len(back)] = back
    return chosen


def branch_and_bound(merit: Criterion, count: int, size: int) -> Subset:
    """The very best subset, provided that dropping a feature never raises the merit. Its time is exponential."""
    best = floating(merit, count, size, forward=True)

    def explore(kept: Subset, droppable: list[int]) -> None:
        nonlocal best
        if merit(kept) <= merit(best):
            return
        if len(kept) == size:
            best = kept
            return
        # The dearest drop heads the largest branch, which is then the likeliest to be cut off.
        order = sorted(droppable, key=lambda feature: merit(kept - {feature}))
        for place in reversed(range(len(order) - (len(kept) - size) + 1)):
            explore(kept - {order[place]}, order[place + 1 :])

    explore(frozenset(range(count)), list(range(count)))
    return best


def _step(merit: Criterion, chosen: Subset, count: int, forward: bool) -> Subset:
    return max((chosen ^ {feature} for feature in range(count) if (feature in chosen) != forward), key=merit)


SEARCHES: dict[str, Search] = {
    "sfs": partial(sequential, forward=True),
    "sbs": partial(sequential, forward=False),
    "plus-l-take-away-r": plus_l_take_away_r,
    "sffs": partial(floating, forward=True),
    "sbfs": partial(floating, forward=False),
    "branch-and-bound": branch_and_bound,
}
