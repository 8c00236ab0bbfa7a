"""Scores a cohort: every probe against every enrolled person."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biostation.core.cores import on_all_cores
from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.progress import Progress, no_progress, reported
from biostation.core.samples import Sample
from biostation.edge.fusion.attempts import joint_quality
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.verifier.probe import mean_quality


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
    quality: float = 1.0  # of the probe and the template together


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

    templates, enrolled_quality = {}, {}
    for client, found in zip(enrolments, on_all_cores(usable, enrolments.values()), strict=True):
        if found:
            templates[client], enrolled_quality[client] = matcher.enrol(found), mean_quality(found)

    def trials_of(probe: Probe) -> list[Trial]:
        claimed = [probe.person] if probe.forged else list(enrolments)
        enrolled = [client for client in claimed if client in templates]
        scores, qualities = {}, {}
        if enrolled and (found := usable([probe.sample])):
            scores = dict(zip(enrolled, matcher.compare([templates[c] for c in enrolled], found[0]), strict=True))
            qualities = {c: float(joint_quality(found[0].quality, enrolled_quality[c])) for c in enrolled}
        own = None if probe.forged else probe.person
        return [
            Trial(client, probe.person, client == own, float(scores.get(client, np.nan)), qualities.get(client, 1.0))
            for client in claimed
        ]

    probes = list(probes)
    by_probe = reported(on_all_cores(trials_of, probes), len(probes), "scoring", progress)
    return [trial for trials in by_probe for trial in trials]
