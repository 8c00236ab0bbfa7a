"""`models`: which matchers a home can use, and fetching those that do not ship."""

import os
from dataclasses import dataclass
from pathlib import Path

from biostation.core.progress import Notice, Progress, no_notice, no_progress
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.downloads import FETCHABLE, fetch_background
from biostation.edge.verifier.home import Home, home_folder
from biostation.edge.verifier.models import ModelStore, matcher_kind


@dataclass(frozen=True)
class MatcherStatus:
    trait: str
    matcher: str
    model_id: str | None  # for new templates; None until it is fetched or trained
    default: bool  # for its kind of sample


def list_models(home: str | os.PathLike[str] | None = None) -> list[MatcherStatus]:
    models = ModelStore(home_folder(home))
    statuses = []
    for trait in TRAITS.names():
        served: set[type] = set()
        for kind in TRAITS[trait].matchers:
            model = models.current(kind)
            default = model is not None and not served.issuperset(kind.sample_types)
            served.update(kind.sample_types if model else ())
            statuses.append(MatcherStatus(trait, kind.name, model.model_id if model else None, default))
    return statuses


def fetch_models(
    folder: str | os.PathLike[str] | None = None,
    *,
    home: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
    notice: Notice = no_notice,
) -> list[str]:
    """Install the published models from the hub, or from `folder`, and return their ids."""
    source = Path(folder) if folder else None
    fetched = [matcher_kind(name)(fetch_background(name, source, progress)) for name in FETCHABLE]
    opened = Home.open(home_folder(home), notice=notice)
    with opened.vault as vault:
        for model in fetched:
            vault.record_event("model fetched", details={"model_id": model.model_id})
            ModelStore(opened.folder).adopt(model)
    return [model.model_id for model in fetched]
