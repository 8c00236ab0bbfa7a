"""Voice: a few seconds of any words, in any language."""

from biostation.core.files.audio import read_audio
from biostation.edge.modalities.trait import Trait
from biostation.edge.modalities.voice.capture import PhraseEndpointer
from biostation.edge.modalities.voice.gmm_matcher import GmmMatcher

TRAIT = Trait(
    name="voice",
    source="voice",
    prompt="Say a full sentence, or six or more digits, in your usual voice.",
    read_file=read_audio,
    file_suffixes=(".wav", ".flac", ".ogg"),
    matchers=(GmmMatcher,),
    endpointer=PhraseEndpointer,
    enrolment_samples=3,
    deadline_s=20,
)
