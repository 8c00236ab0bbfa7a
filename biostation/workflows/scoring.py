"""`score`: raw comparison of every probe with every client, with no vault and no threshold."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biostation.core.cores import on_all_cores
from biostation.core.errors import InputError, SpoofSuspected, TryAgain
from biostation.core.progress import Notice, Progress, no_notice, no_progress, reported
from biostation.core.samples import Arrays
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.verifier.decision import Presentation
from biostation.edge.verifier.home import home_folder
from biostation.edge.verifier.models import ModelStore, matcher_kind
from biostation.edge.verifier.probe import extract


@dataclass(frozen=True)
class ProbeScores:
    file: Path
    scores: Mapping[str, float | None]  # by client; None where the probe or the client's files are unusable


def score(
    trait: str,
    enrol: Mapping[str, Sequence[str | os.PathLike[str]]],
    probes: Sequence[str | os.PathLike[str]],
    *,
    home: str | os.PathLike[str] | None = None,
    matcher: str | None = None,
    progress: Progress = no_progress,
    notice: Notice = no_notice,
) -> Iterator[ProbeScores]:
    """Enrol each client from their files, then yield each probe's scores in order. Higher is more alike."""
    spec, models = TRAITS[trait], ModelStore(home_folder(home))
    if matcher and not models.current(kind := matcher_kind(matcher, spec)):
        raise kind.not_installed()
    if any(isinstance(files, str) for files in (probes, *enrol.values())):
        raise InputError("A file stands where a list of files belongs", "Put it in a list.")
    galleries: dict[str, dict[str, Arrays]] = {}  # by model, as the two kinds of pen have a matcher each

    def features_of(file: str | os.PathLike[str]) -> tuple[Matcher[Any], Features] | None:
        try:
            sample = spec.read_file(Path(file))
            model = models.default(spec, sample, matcher)
            return model, extract(model, Presentation(trait, sample, str(file)))
        except (InputError, TryAgain, SpoofSuspected) as error:
            notice(str(error))
            return None

    def templates_of(client: str) -> dict[str, Arrays]:
        found = [pair for file in enrol[client] if (pair := features_of(file))]
        used = {model.model_id: model for model, _ in found}
        return {key: model.enrol([f for m, f in found if m.model_id == key]) for key, model in used.items()}

    def scores_of(file: str | os.PathLike[str]) -> ProbeScores:
        scores: dict[str, float | None] = dict.fromkeys(enrol)
        if (found := features_of(file)) and (gallery := galleries.get(found[0].model_id)):
            model, features = found
            scores.update(zip(gallery, model.compare(list(gallery.values()), features).tolist(), strict=True))
        return ProbeScores(Path(file), scores)

    enrolled = reported(on_all_cores(templates_of, enrol), len(enrol), "enrolling", progress)
    for client, templates in zip(enrol, enrolled, strict=True):
        for model_id, template in templates.items():
            galleries.setdefault(model_id, {})[client] = template
    return reported(on_all_cores(scores_of, probes), len(probes), "scoring", progress)
