"""A signature, from a pen that reports either its position or its motion."""

from biostation.core.files.sensor_tables import read_signature
from biostation.edge.modalities.signature.capture import SignatureEndpointer
from biostation.edge.modalities.signature.embedding import MotionEmbedding, TraceEmbedding
from biostation.edge.modalities.signature.matchers import MotionMatcher, TraceMatcher
from biostation.edge.modalities.trait import Trait

TRAIT = Trait(
    name="signature",
    source="signature",
    prompt="Sign your name as you usually do.",
    read_file=read_signature,
    file_suffixes=(".csv", ".tsv", ".txt"),
    matchers=(TraceMatcher, MotionMatcher, TraceEmbedding, MotionEmbedding),
    endpointer=SignatureEndpointer,
    enrolment_samples=5,
    deadline_s=45.0,
)
