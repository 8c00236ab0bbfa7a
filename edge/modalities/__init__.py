"""One folder a trait: its quality, features, template and comparison."""

from biostation.core.registry import Registry
from biostation.edge.modalities.trait import Trait

TRAITS: Registry[Trait] = Registry(
    "trait",
    {
        "signature": "biostation.edge.modalities.signature:TRAIT",
        "voice": "biostation.edge.modalities.voice:TRAIT",
        "gait": "biostation.edge.modalities.gait:TRAIT",
    },
)
