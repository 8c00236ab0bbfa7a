"""Hand veins, from an infrared picture or from a closed unit's yes or no."""

from biostation.core.files.images import IMAGE_SUFFIXES, read_image
from biostation.edge.modalities.trait import Trait
from biostation.edge.modalities.vein.capture import HandEndpointer
from biostation.edge.modalities.vein.pattern_matcher import PatternMatcher
from biostation.edge.modalities.vein.unit_matcher import UnitMatcher, slot_of

__all__ = ["TRAIT", "PatternMatcher", "UnitMatcher", "slot_of"]

TRAIT = Trait(
    name="vein",
    source="vein",
    prompt="Hold your hand still over the vein sensor.",
    read_file=read_image,
    file_suffixes=IMAGE_SUFFIXES,
    matchers=(PatternMatcher, UnitMatcher),
    endpointer=HandEndpointer,
    enrolment_samples=3,
    deadline_s=10.0,
)
