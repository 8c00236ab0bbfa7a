"""The shape of the face, from a depth camera."""

from biostation.core.files.images import read_depth
from biostation.edge.modalities.face3d.capture import HeadEndpointer
from biostation.edge.modalities.face3d.surface_matcher import SurfaceMatcher
from biostation.edge.modalities.trait import Trait

TRAIT = Trait(
    name="face3d",
    source="face",
    prompt="Look straight at the camera from about an arm's length, with a relaxed face.",
    read_file=read_depth,
    file_suffixes=(".png", ".tif", ".tiff"),
    matchers=(SurfaceMatcher,),
    endpointer=HeadEndpointer,
    enrolment_samples=1,
    deadline_s=15,
)
