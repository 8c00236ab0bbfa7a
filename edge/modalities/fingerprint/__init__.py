"""Fingerprints, from pictures or from ISO/IEC 19794-2 minutiae records."""

from pathlib import Path

from biostation.core.files.images import IMAGE_SUFFIXES, read_image
from biostation.core.files.iso19794 import ISO_SUFFIXES, read_iso
from biostation.core.samples import Image, Minutiae
from biostation.edge.modalities.fingerprint.capture import FirstUsableFrame
from biostation.edge.modalities.fingerprint.exchange import minutiae_of
from biostation.edge.modalities.fingerprint.matcher import MinutiaeMatcher
from biostation.edge.modalities.fingerprint.quality import PLACE_FLAT
from biostation.edge.modalities.trait import Trait

__all__ = ["TRAIT", "minutiae_of"]


def _read_file(path: Path) -> Image | Minutiae:
    return read_iso(path) if path.suffix.lower() in ISO_SUFFIXES else read_image(path)


TRAIT = Trait(
    name="fingerprint",
    source="fingerprint",
    prompt=PLACE_FLAT,
    read_file=_read_file,
    file_suffixes=(*IMAGE_SUFFIXES, *ISO_SUFFIXES),
    matchers=(MinutiaeMatcher,),
    endpointer=FirstUsableFrame,
    enrolment_samples=2,
    deadline_s=20,
)
