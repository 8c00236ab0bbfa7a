"""Every method by its name."""

from collections.abc import Callable
from functools import partial
from itertools import product

from biostation.core.errors import InputError
from biostation.core.settings.fusion import FusionRule
from biostation.edge.fusion.attempts import Attempts
from biostation.edge.fusion.learners import LEARNERS
from biostation.edge.fusion.method import Method
from biostation.edge.fusion.methods.calibrated import CalibratedRule
from biostation.edge.fusion.methods.classifiers import ARCHITECTURES, ARRANGEMENTS, Classifier
from biostation.edge.fusion.methods.cohort import CohortNormalised
from biostation.edge.fusion.methods.combination import COMBINATIONS, VOTES, Combination, QualitySum, Vote
from biostation.edge.fusion.methods.personal import (
    Gaussian,
    PersonalSvm,
    PersonalThreshold,
    UserAndQuality,
    UserWeighted,
)
from biostation.edge.fusion.methods.quality import Conciliation, QualityClusters, QualitySvm
from biostation.edge.fusion.methods.ranks import BayesFuse, Borda, HighestRank
from biostation.edge.fusion.methods.scales import NORMALISATIONS, similarity_of

__all__ = ["FAMILIES", "METHODS", "Attempts", "Method", "make_method", "similarity_of"]

Makers = dict[str, Callable[[], Method]]


def _classifiers(arrangements: tuple[str, ...]) -> Makers:
    return {
        f"{architecture}-{learner}-{inputs}": partial(Classifier, learner, architecture, inputs)
        for architecture, learner, inputs in product(ARCHITECTURES, ("logistic", "svm", "gmm"), arrangements)
    }


FAMILIES: dict[str, Makers] = {
    "built-in": {rule.value: partial(CalibratedRule, rule.value) for rule in FusionRule},
    "score": {
        **{learner: partial(Classifier, learner) for learner in LEARNERS},
        **{f"{rule}-{kind}": partial(Combination, rule, kind) for rule, kind in product(COMBINATIONS, NORMALISATIONS)},
        "gaussian": partial(Gaussian, "global"),
        "conciliation": Conciliation,
        **_classifiers(ARRANGEMENTS[:1]),
    },
    "user": {
        **{f"user-weighted-{kind}": partial(UserWeighted, normalisation=kind) for kind in NORMALISATIONS},
        "gaussian-local": partial(Gaussian, "local"),
        "gaussian-adapted": Gaussian,
        "svm-local": partial(PersonalSvm, 1.0),
        "svm-adapted": PersonalSvm,
        "threshold-local": partial(PersonalThreshold, "local"),
        "threshold-adapted": PersonalThreshold,
        "user-quality": UserAndQuality,
    },
    "quality": {
        "quality-sum": QualitySum,
        "quality-conciliation": partial(Conciliation, by_quality=True),
        "quality-svm": QualitySvm,
        "quality-clusters": QualityClusters,
        **_classifiers(ARRANGEMENTS[1:]),
    },
    "cohort": {"cohort-logistic": CohortNormalised},
    "rank": {
        "highest-rank": HighestRank,
        "borda": Borda,
        "weighted-borda": partial(Borda, weighted=True),
        "bayes-fuse": BayesFuse,
    },
    "decision": {rule: partial(Vote, rule) for rule in VOTES},
}
METHODS: Makers = {name: maker for family in FAMILIES.values() for name, maker in family.items()}


def make_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no fusion method called {name!r}", "See `biostation fusion list`.")
    return METHODS[name]()
