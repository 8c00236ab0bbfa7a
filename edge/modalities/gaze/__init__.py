"""Gaze, from an eye tracker under a screen of any size."""

from biostation.core.files.sensor_tables import read_gaze
from biostation.edge.modalities.gaze.capture import GazeEndpointer
from biostation.edge.modalities.gaze.challenge import DotChallenge
from biostation.edge.modalities.gaze.saccades import SaccadeMatcher
from biostation.edge.modalities.trait import Trait

TRAIT = Trait(
    name="gaze",
    source="gaze",
    prompt="Keep your head still and follow the dot with your eyes.",
    read_file=read_gaze,
    file_suffixes=(".csv", ".tsv", ".txt"),
    matchers=(SaccadeMatcher,),
    endpointer=GazeEndpointer,
    enrolment_samples=3,
    deadline_s=20,
    challenge=DotChallenge.random,
)
