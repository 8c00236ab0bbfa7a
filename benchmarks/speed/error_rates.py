"""The equal error rate and the DET curve of ten million synthetic scores."""

from collections.abc import Iterator
from pathlib import Path

import bob.measure
import numpy as np
import score_analysis

from benchmarks.race import Race
from biostation.edge.fusion.error_rates import det_curve
from biostation.edge.kernels import tally

GENUINE, IMPOSTOR = 100_000, 9_900_000
PEER_POINTS = 100  # both peers' usual number; ours gives thousands


def races(data: Path) -> Iterator[Race]:
    """Each side starts from the same unsorted scores."""
    random = np.random.default_rng(0)
    genuine, impostor = random.normal(3, 1, GENUINE), random.normal(0, 1, IMPOSTOR)

    def with_bob() -> float:
        negatives, positives = np.sort(impostor), np.sort(genuine)
        bob.measure.det(negatives, positives, PEER_POINTS)
        threshold = bob.measure.eer_threshold(negatives, positives, is_sorted=True)
        return float(np.mean(bob.measure.farfrr(negatives, positives, threshold)))

    def with_score_analysis() -> float:
        scores = score_analysis.Scores(genuine, impostor)
        score_analysis.roc(scores, nb_points=PEER_POINTS)
        return scores.eer()[1]

    def with_both() -> float:
        """Each is slow at one half of the work."""
        scores = score_analysis.Scores(genuine, impostor)
        score_analysis.roc(scores, nb_points=PEER_POINTS)
        threshold = bob.measure.eer_threshold(scores.neg, scores.pos, is_sorted=True)
        return float(scores.fpr(threshold) + scores.fnr(threshold)) / 2

    peers = {"bob.measure": with_bob, "score-analysis": with_score_analysis, "the faster half of each": with_both}
    ours, scores = det_curve(genuine, impostor), score_analysis.Scores(genuine, impostor)
    np.testing.assert_allclose([peer() for peer in peers.values()], ours.equal_error.rate, atol=1 / GENUINE)
    np.testing.assert_allclose(
        [ours.fmr, ours.fnmr], [scores.fpr(ours.thresholds), scores.fnr(ours.thresholds)], 0, 1e-12
    )
    agreement = f"EER within one genuine score; the same rates at all {len(ours.thresholds)} thresholds"
    yield Race(
        "EER + DET, 10,000,000 synthetic scores",
        lambda: det_curve(genuine, impostor),
        peers,
        2,
        4,
        agreement,
        [tally],
        memory_bytes=genuine.nbytes + impostor.nbytes,
    )
