"""Scores a cohort: every probe against every enrolled person."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.progress import Progress, no_progress, reported
from biostation.core.samples import Sample
from biostation.edge.modalities.matcher import Features, Matcher


@dataclass(frozen=True)
class Probe:
    person: str  # who gave it; for a skilled forgery, whom it imitates
    sample: Sample
    forged: bool = False  # a forgery meets only the person whom it imitates


@dataclass(frozen=True)
class Trial:
    client: str
    person: str
    genuine: bool
    score: float  # NaN if the probe, or the client's every enrolment sample, was unusable
    quality: float = 1.0  # of the probe


def run_trials(
    matcher: Matcher[Any],
    enrolments: Mapping[str, Sequence[Sample]],
    probes: Iterable[Probe],
    progress: Progress = no_progress,
) -> list[Trial]:
    def usable(samples: Sequence[Sample]) -> list[Features]:
        features = []
        for sample in samples:
            try:
                features.append(matcher.extract(sample))
            except (TryAgain, SpoofSuspected):
                continue
        return features

    templates = {client: matcher.enrol(found) for client, samples in enrolments.items() if (found := usable(samples))}
    trials = []
    probes = list(probes)
    for probe in reported(probes, len(probes), "scoring", progress):
        claimed = [probe.person] if probe.forged else list(enrolments)
        enrolled = [client for client in claimed if client in templates]
        scores, quality = {}, 1.0
        if enrolled and (found := usable([probe.sample])):
            scores = dict(zip(enrolled, matcher.compare([templates[c] for c in enrolled], found[0]), strict=True))
            quality = float(found[0].quality)
        for client in claimed:
            genuine = client == probe.person and not probe.forged
            trials.append(Trial(client, probe.person, genuine, float(scores.get(client, np.nan)), quality))
    return trials
