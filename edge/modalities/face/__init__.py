"""The face, from a colour or grey camera."""

from biostation.core.files.images import IMAGE_SUFFIXES, read_image
from biostation.edge.modalities.face.capture import FaceEndpointer
from biostation.edge.modalities.face.classic import GaborMatcher, HogLbpMatcher
from biostation.edge.modalities.face.embedding import ENROLMENT_SAMPLES
from biostation.edge.modalities.face.sface import SFaceMatcher
from biostation.edge.modalities.trait import Trait

TRAIT = Trait(
    name="face",
    source="face",
    prompt="Look at the camera.",
    read_file=read_image,
    file_suffixes=IMAGE_SUFFIXES,
    matchers=(SFaceMatcher, HogLbpMatcher, GaborMatcher),
    endpointer=FaceEndpointer,
    enrolment_samples=ENROLMENT_SAMPLES,
    deadline_s=8.0,
)
