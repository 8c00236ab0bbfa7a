from itertools import combinations

import numpy as np
import pytest

from biostation.edge.fusion.features.searches import SEARCHES


def fisher(seed, count):
    within, between = (factor @ factor.T for factor in np.random.default_rng(seed).normal(size=(2, count, count + 2)))

    def merit(subset):
        part = np.ix_(sorted(subset), sorted(subset))
        return np.linalg.solve(within[part], between[part]).trace()

    return merit


@pytest.mark.parametrize("size", [1, 3, 6])
@pytest.mark.parametrize("search", SEARCHES)
def test_of_independent_features_every_search_takes_the_best(search, size):
    worth = [3, 9, 1, 7, 5, 2]
    chosen = SEARCHES[search](lambda subset: sum(worth[feature] for feature in subset), len(worth), size)
    assert chosen == set(np.argsort(worth)[-size:])


@pytest.mark.parametrize("seed", range(12))
def test_branch_and_bound_finds_what_trying_everything_finds(seed):
    merit = fisher(seed, 9)
    assert SEARCHES["branch-and-bound"](merit, 9, 4) == set(max(combinations(range(9), 4), key=merit))


def test_only_the_searches_that_step_back_drop_an_early_favourite():
    def merit(subset):
        return 3 * (0 in subset) + 2 * len(subset - {0}) + 5 * ({1, 2} <= subset) + 2 * ({1, 2, 3} <= subset)

    assert SEARCHES["sfs"](merit, 5, 3) == {0, 1, 2}
    assert SEARCHES["plus-l-take-away-r"](merit, 5, 3) == {1, 2, 3}
    assert SEARCHES["sffs"](merit, 5, 3) == {1, 2, 3}


@pytest.mark.parametrize(("floating", "plain"), [("sffs", "sfs"), ("sbfs", "sbs")])
def test_floating_gains_on_the_whole(floating, plain):
    merits = [fisher(seed, 12) for seed in range(15)]
    assert sum(m(SEARCHES[floating](m, 12, 5)) - m(SEARCHES[plain](m, 12, 5)) for m in merits) > 0
