"""The table [fusion]."""

from enum import StrEnum
from itertools import product
from typing import Annotated, Literal

from pydantic import Field, field_validator

from biostation.core.validation import Strict


class FusionRule(StrEnum):
    """The built-in rules, which need only each trait's own calibration."""

    LIKELIHOOD_RATIO = "likelihood-ratio"
    DEMPSTER = "dempster"
    MODIFIED_DEMPSTER = "modified-dempster"
    YAGER = "yager"


def _joined(*words: str) -> set[str]:
    return {"-".join(choice) for choice in product(*map(str.split, words))}


BUILT_IN_RULES = frozenset(rule.value for rule in FusionRule)
FITTED_RULES = frozenset().union(
    _joined("logistic gmm svm svm-rbf gaussian conciliation user-quality"),
    _joined("sum min max product user-weighted", "min-max z-score median-mad tanh"),
    _joined("gaussian svm threshold", "local adapted"),
    _joined("quality", "sum conciliation svm clusters"),
    _joined("mssp msjp ssjp", "logistic svm gmm", "x x-q x-xq x-q-xq"),
)
"""Those that `evaluate` fits and `fusion install` puts in a home."""

DEFEATS_ERASURE = "is trained on all clients' features, so a station that used it could never erase a client"


class FusionSettings(Strict):
    rule: str = FusionRule.LIKELIHOOD_RATIO.value
    probability: Literal["pignistic", "relative"] = "pignistic"
    conflict_limit: Annotated[float, Field(gt=0, lt=1, strict=True)] = 0.95

    @field_validator("rule")
    @classmethod
    def _is_for_a_station(cls, rule: str) -> str:
        if rule.startswith("feature-"):
            raise ValueError(f"{rule!r} {DEFEATS_ERASURE}; it is for the library and `evaluate` only")
        if rule not in BUILT_IN_RULES | FITTED_RULES:
            raise ValueError(f"a station has no rule called {rule!r} (see `biostation fusion list`)")
        return rule
