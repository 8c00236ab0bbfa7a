"""The table [fusion]."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from biostation.core.validation import Strict


class FusionRule(StrEnum):
    LIKELIHOOD_RATIO = "likelihood-ratio"
    DEMPSTER = "dempster"
    MODIFIED_DEMPSTER = "modified-dempster"
    YAGER = "yager"


class FusionSettings(Strict):
    rule: FusionRule = FusionRule.LIKELIHOOD_RATIO
    probability: Literal["pignistic", "relative"] = "pignistic"
    conflict_limit: Annotated[float, Field(gt=0, lt=1, strict=True)] = 0.95
