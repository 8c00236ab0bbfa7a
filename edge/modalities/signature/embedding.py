"""Compares signatures as points that a triplet-trained network gives them. No weights ship: `train` makes them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

import numpy as np

from biostation.core.errors import InputError, TryAgain
from biostation.core.progress import Progress, no_progress, reported
from biostation.core.samples import Arrays, Floats, Motion, PenTrace
from biostation.edge.modalities.matcher import Features, Matcher, SampleT
from biostation.edge.modalities.signature import triplets
from biostation.edge.modalities.signature.features import motion_features, trace_features
from biostation.edge.modalities.signature.matchers import MOST_REFERENCES, PRIOR_SAMPLES, SPREAD_LIMITS
from biostation.edge.modalities.signature.signals import TINY, window_means
from biostation.edge.modalities.signature.triplets import Writer

FEWEST_WRITERS = 10
LEAST_SCALE = 0.01  # of a channel that hardly changes, such as the lifts of writers who make none
LEAST_DISTANCE = 0.05  # no hand repeats itself this closely


class _EmbeddingMatcher(Matcher[SampleT]):
    """As with DTW, distances are logarithms, and the score is the writer's own spread less the mean distance."""

    fewest_samples = 3
    trainable = starts_untrained = True

    @staticmethod
    @abstractmethod
    def time_functions(sample: SampleT, /) -> Features: ...

    @classmethod
    def train(cls, people: Mapping[str, Sequence[SampleT]], progress: Progress = no_progress) -> Self:
        return cls.train_against(people, {}, progress)

    @classmethod
    def train_against(
        cls,
        people: Mapping[str, Sequence[SampleT]],
        forgeries: Mapping[str, Sequence[SampleT]],
        progress: Progress = no_progress,
    ) -> Self:
        """The network takes pressure if most of these signatures have it."""
        names = reported(sorted(people), len(people), "describing signatures", progress)
        described = [(cls._usable(people[name]), cls._usable(forgeries.get(name, ()))) for name in names]
        pressed = ["pressure" in functions for genuine, _ in described for functions in genuine]
        with_pressure = 2 * sum(pressed) > len(pressed)
        suited = ([_all_series(side, with_pressure) for side in sides] for sides in described)
        writers = [(genuine, forged) for genuine, forged in suited if len(genuine) > 1]
        if len(writers) < FEWEST_WRITERS:
            cause = f"Only {len(writers)} writers have two or more usable signatures"
            raise InputError(cause, f"Give signatures of at least {FEWEST_WRITERS} writers.")
        steps = np.vstack([series for genuine, _ in writers for series in genuine])
        centre, scale = steps.mean(axis=0), np.maximum(steps.std(axis=0), LEAST_SCALE)
        hands = [Writer((np.array(own + forged) - centre) / scale, len(own)) for own, forged in writers]
        weights = triplets.train_network(hands, progress)
        spread = np.mean([_spread(triplets.embed(weights, hand.genuine[:MOST_REFERENCES])) for hand in hands])
        facts = {"centre": centre, "scale": scale, "with_pressure": with_pressure, "typical_spread": spread}
        return cls({**weights, **{name: np.asarray(fact) for name, fact in facts.items()}})

    def extract(self, sample: SampleT) -> Features:
        if not self.background:
            raise self.not_installed()
        functions, with_pressure = self.time_functions(sample), bool(self.background["with_pressure"])
        if with_pressure and "pressure" not in functions.arrays:
            raise TryAgain("the signature has no pressure, and this model needs it", "Use the pen it was trained for.")
        series = (_series(functions.arrays, with_pressure) - self.background["centre"]) / self.background["scale"]
        return Features(
            {"embedding": triplets.embed(self.background, series[None])[0]}, functions.quality, functions.hint
        )

    def enrol(self, samples: Sequence[Features]) -> Arrays:
        references = np.array([sample.arrays["embedding"] for sample in samples[-MOST_REFERENCES:]])
        typical, others = self.background["typical_spread"], len(references) - 1
        excess = np.clip(_spread(references) - typical, *SPREAD_LIMITS) if others else 0
        return {"references": references, "spread": np.array(typical + excess * others / (others + PRIOR_SAMPLES))}

    def compare(self, templates: Sequence[Arrays], probe: Features) -> Floats:
        embedding = probe.arrays["embedding"]
        return np.array([t["spread"] - _distances(t["references"], embedding).mean() for t in templates], dtype=float)

    @classmethod
    def _usable(cls, samples: Sequence[SampleT]) -> list[Arrays]:
        functions = []
        for sample in samples:
            with suppress(TryAgain):
                functions.append(cls.time_functions(sample).arrays)
        return functions


class TraceEmbedding(_EmbeddingMatcher[PenTrace]):
    name = "signature-embedding"
    sample_types = (PenTrace,)
    time_functions = staticmethod(trace_features)


class MotionEmbedding(_EmbeddingMatcher[Motion]):
    name = "signature-motion-embedding"
    sample_types = (Motion,)
    time_functions = staticmethod(motion_features)


def _all_series(samples: Sequence[Arrays], with_pressure: bool) -> list[Floats]:
    return [_series(each, with_pressure) for each in samples if "pressure" in each or not with_pressure]


def _series(functions: Arrays, with_pressure: bool) -> Floats:
    """(STEPS, channels). Vectors enter by their products, which turning the paper or the pen does not change."""
    vectors = functions["vectors"]
    first, second = np.triu_indices(vectors.shape[1])
    products = (vectors[:, first] * vectors[:, second]).sum(axis=2)
    duration = np.full((len(vectors), 1), np.log(len(vectors)))
    channels = [products / np.sqrt(np.abs(products) + TINY), functions["scalars"], duration]
    if with_pressure:
        channels.append(functions["pressure"])
    share = np.linspace(0, 1, len(vectors))
    middles = (np.arange(triplets.STEPS) + 0.5) / triplets.STEPS
    return window_means(share, np.hstack(channels), middles, 1 / triplets.STEPS).astype(np.float32)


def _distances(embeddings: Floats, others: Floats) -> Floats:
    return np.asarray(np.log(np.linalg.norm(embeddings - others, axis=-1) + LEAST_DISTANCE))


def _spread(embeddings: Floats) -> float:
    first, second = np.triu_indices(len(embeddings), 1)
    return float(_distances(embeddings[first], embeddings[second]).mean())
