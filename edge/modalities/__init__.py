"""One folder a trait: its quality, features, template and comparison."""

from biostation.core.registry import Registry
from biostation.edge.modalities.trait import Trait

TRAITS: Registry[Trait] = Registry(
    "trait",
    {
        "signature": "biostation.edge.modalities.signature:TRAIT",
        "voice": "biostation.edge.modalities.voice:TRAIT",
        "gait": "biostation.edge.modalities.gait:TRAIT",
        "face": "biostation.edge.modalities.face:TRAIT",
        "face3d": "biostation.edge.modalities.face3d:TRAIT",
        "gaze": "biostation.edge.modalities.gaze:TRAIT",
        "vein": "biostation.edge.modalities.vein:TRAIT",
        "fingerprint": "biostation.edge.modalities.fingerprint:TRAIT",
    },
)
