import numpy as np
from pytest import approx

from biostation.edge.fusion.search_rates import Searches


def test_ranks_and_open_set_errors():
    scores = [[9, 1, 2], [5, 5, 1], [np.nan] * 3, [4, 3, 0], [3, 2, 1]]
    genuine = [[1, 0, 0]] * 4 + [[0, 0, 0]]  # the last probe's person is not enrolled
    searches = Searches.of(np.ravel(scores), np.ravel(genuine), np.repeat(np.arange(5), 3))
    assert searches.cmc(3) == approx([0.5, 0.75, 0.75])  # a tie is a miss, and an unusable probe is never found
    assert (searches.open_set.fnmr_at(0), searches.open_set.fnmr_at(0.2)) == (0.75, 0.5)
