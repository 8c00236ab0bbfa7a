"""Gait, from an accelerometer worn on the hip in any orientation."""

from biostation.core.files.sensor_tables import read_motion
from biostation.edge.modalities.gait.capture import WalkEndpointer
from biostation.edge.modalities.gait.harmonics import HarmonicsMatcher
from biostation.edge.modalities.gait.median_cycle import MedianCycleMatcher
from biostation.edge.modalities.trait import Trait

TRAIT = Trait(
    name="gait",
    source="gait",
    prompt="Clip the unit to your hip and walk about thirty steps at your usual pace.",
    read_file=read_motion,
    file_suffixes=(".csv", ".tsv", ".txt"),
    matchers=(HarmonicsMatcher, MedianCycleMatcher),
    endpointer=WalkEndpointer,
    enrolment_samples=2,
    deadline_s=45,
)
