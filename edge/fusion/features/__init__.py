"""Feature-level fusion, for the library and `evaluate`. A station cannot use it, as it would defeat erasure."""

from collections.abc import Callable
from functools import partial

from biostation.core.errors import InputError
from biostation.edge.fusion.features.dynamic import ADAPTATIONS, DynamicSvm
from biostation.edge.fusion.features.method import FeatureMethod
from biostation.edge.fusion.features.reducers import Ica, Lda, Mds, Pca, Reducer, Selection
from biostation.edge.fusion.features.searches import SEARCHES
from biostation.edge.fusion.features.templates import Concatenation, Hybrid
from biostation.edge.fusion.features.vectors import Vectors

__all__ = [
    "FEATURE_METHODS",
    "HYBRID_SUM",
    "Concatenation",
    "DynamicSvm",
    "FeatureMethod",
    "Hybrid",
    "Ica",
    "Lda",
    "Mds",
    "Pca",
    "Selection",
    "Vectors",
    "make_feature_method",
]

HYBRID_SUM = "feature-hybrid-sum"  # is scored by `Hybrid.score_with`

_REDUCERS: dict[str, Callable[[], Reducer]] = {
    **{search: partial(Selection, search=search) for search in SEARCHES},
    "branch-and-bound": partial(Selection, size=14, search="branch-and-bound", candidates=20),
    "pca": Pca,
    "lda": Lda,
    "ica": Ica,
    "mds": Mds,
}


def _reduced(reducer: Callable[[], Reducer]) -> FeatureMethod:
    return Concatenation(reducer=reducer())


FEATURE_METHODS: dict[str, Callable[[], FeatureMethod]] = {
    "feature-concatenation": Concatenation,
    **{f"feature-{name}": partial(_reduced, reducer) for name, reducer in _REDUCERS.items()},
    "feature-hybrid": Hybrid,
    HYBRID_SUM: Hybrid,
    **{f"feature-gabor-{how}": partial(DynamicSvm, adaptation=how) for how in ADAPTATIONS},
    **{f"feature-eigenface-{how}": partial(DynamicSvm, adaptation=how, eigen_traits=["face"]) for how in ADAPTATIONS},
}


def make_feature_method(name: str) -> FeatureMethod:
    if name not in FEATURE_METHODS:
        raise InputError(f"There is no feature-level method called {name!r}", "See `biostation fusion list`.")
    return FEATURE_METHODS[name]()
