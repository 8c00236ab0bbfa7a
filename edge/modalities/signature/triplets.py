"""A small network that turns a series into a unit vector, and its training by the triplet loss.

Each step passes through one layer of rectified units. They are averaged over overlapping stretches of the series,
and a linear layer gives the embedding.
"""

from dataclasses import dataclass

import numpy as np

from biostation.core.progress import Progress, reported
from biostation.core.samples import Arrays, Floats, Integers

STEPS, STRETCHES = 64, 8
UNITS, EMBEDDING_SIZE = 128, 256
MARGIN = 0.2  # in cosines
BATCHES, WRITERS_A_BATCH, SAMPLES_A_SIDE = 300, 2, 10
FORGED = -1  # in place of a writer: a negative for everyone, and never an anchor
LEARNING_RATE, MOMENTUM, SQUARES_MOMENTUM = 0.0003, 0.9, 0.99  # Adam's
INPUT_NOISE = 0.2  # in standard deviations, so that a few writers are not learnt by heart

_BELLS = np.exp(-0.5 * (np.linspace(0, STRETCHES - 1, STEPS) - np.arange(STRETCHES)[:, None]) ** 2 / 0.6**2)
POOLING = (_BELLS / _BELLS.sum(axis=1, keepdims=True)).astype(np.float32)


@dataclass(frozen=True, eq=False, repr=False)
class Writer:
    series: Floats  # (samples, STEPS, channels): their own, then skilled forgeries of them
    own: int

    @property
    def genuine(self) -> Floats:
        return self.series[: self.own]

    @property
    def forged(self) -> Floats:
        return self.series[self.own :]


def embed(weights: Arrays, series: Floats) -> Floats:
    """From (samples, STEPS, channels), standardised."""
    return _forward(weights, series)[-1]


def train_network(writers: list[Writer], progress: Progress) -> Arrays:
    """It gives the same weights each time."""
    random = np.random.default_rng(0)
    weights = initial_weights(writers[0].series.shape[2], random)
    trends, squares = ({name: np.zeros_like(array) for name, array in weights.items()} for _ in range(2))
    for done in reported(range(1, BATCHES + 1), BATCHES, "training the network", progress):
        _, gradients = triplet_loss(weights, *_batch(writers, random))
        rate = LEARNING_RATE * (1 - SQUARES_MOMENTUM**done) ** 0.5 / (1 - MOMENTUM**done)
        for name, gradient in gradients.items():
            trends[name] += (1 - MOMENTUM) * (gradient - trends[name])
            squares[name] += (1 - SQUARES_MOMENTUM) * (gradient**2 - squares[name])
            weights[name] -= rate * trends[name] / (np.sqrt(squares[name]) + 1e-8)
    return weights


def initial_weights(channels: int, random: np.random.Generator) -> dict[str, Floats]:
    shapes = {"units": (channels, UNITS), "output": (STRETCHES * UNITS, EMBEDDING_SIZE)}
    weights = {name: random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for name, shape in shapes.items()}
    return weights | {"bias": np.zeros(UNITS, np.float32)}


def triplet_loss(weights: Arrays, series: Floats, writer: Integers) -> tuple[float, Arrays]:
    """The mean, over every anchor, positive and negative in the batch, of the margin's shortfall; and its gradients."""
    active, pooled, lengths, embeddings = _forward(weights, series)
    cosines, same = embeddings @ embeddings.T, writer[:, None] == writer
    positives = same & (writer != FORGED) & ~np.eye(len(writer), dtype=bool)
    triplets = positives[:, :, None] & ~same[:, None, :]
    shortfalls = np.maximum(MARGIN - cosines[:, :, None] + cosines[:, None, :], 0) * triplets
    short = shortfalls > 0

    by_cosine = ((short.sum(axis=1) - short.sum(axis=2)) / triplets.sum()).astype(series.dtype)
    by_embedding = (by_cosine + by_cosine.T) @ embeddings
    by_output = (by_embedding - embeddings * (by_embedding * embeddings).sum(axis=1, keepdims=True)) / lengths
    by_unit = POOLING.T @ (by_output @ weights["output"].T).reshape(len(series), STRETCHES, UNITS) * active
    gradients = {
        "units": np.tensordot(series, by_unit, axes=((0, 1), (0, 1))),
        "bias": by_unit.sum(axis=(0, 1)),
        "output": pooled.T @ by_output,
    }
    return float(shortfalls.sum() / triplets.sum()), gradients


def _forward(weights: Arrays, series: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    units = np.maximum(series @ weights["units"] + weights["bias"], 0)
    pooled = (POOLING @ units).reshape(len(series), -1)
    outputs = pooled @ weights["output"]
    lengths = np.linalg.norm(outputs, axis=1, keepdims=True) + 1e-9
    return np.sign(units), pooled, lengths, outputs / lengths


def _batch(writers: list[Writer], random: np.random.Generator) -> tuple[Floats, Integers]:
    groups, labels = [], []
    for number in random.permutation(len(writers))[:WRITERS_A_BATCH]:
        for side, label in ((writers[number].genuine, number), (writers[number].forged, FORGED)):
            groups.append(side[random.permutation(len(side))[:SAMPLES_A_SIDE]])
            labels += [label] * len(groups[-1])
    series = np.concatenate(groups)
    return series + INPUT_NOISE * random.standard_normal(series.shape, np.float32), np.array(labels)
