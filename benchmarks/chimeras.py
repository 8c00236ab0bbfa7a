"""The station's decisions on chimeric people: calibrated on the tuning people, tried on those held out."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.result import Result
from biostation.calibration.thresholds import fit_calibration
from biostation.core.config import Config
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.verifier.decision import Origin, Status, TraitResult
from biostation.edge.verifier.policy import Claim, Hearing, decide

MATCHERS = ("signature-dtw", "voice-gmm", "gait-harmonics", "face-hog-lbp", "vein-pattern")


@dataclass(frozen=True)
class HeldOutScores:
    """One trait's scores. The nth person of every trait makes the nth chimera, once: no pairing is tried again."""

    trait: str
    calibration: Calibration
    genuine: Sequence[Sequence[float]]  # by client
    impostor: Sequence[Sequence[float]]  # by client: one try of each other person, or the skilled forgeries

    @classmethod
    def of(cls, name: str, results: Sequence[Result]) -> "HeldOutScores":
        tuning = [[t for t in result.trials if {t.client, t.person} <= result.tuned_on] for result in results]
        genuine, impostor, tried = defaultdict(list), defaultdict(list), set()
        for trial in results[0].held_out:
            if trial.genuine:
                genuine[trial.client].append(trial.score)
            elif trial.client == trial.person or (trial.client, trial.person) not in tried:
                tried.add((trial.client, trial.person))
                impostor[trial.client].append(trial.score)
        calibration = fit_calibration(*tuning, model_id=name, device_model="any", data="the tuning people")
        return cls(name.partition("-")[0], calibration, list(genuine.values()), [impostor[c] for c in genuine])

    def hearing(self, score: float) -> Hearing:
        status = Status.UNUSABLE if math.isnan(score) else Status.SCORED
        return Hearing(TraitResult(self.trait, status, Origin.FILE, score=score, quality=1.0), [self.calibration])


def station_rows(results: Mapping[str, Sequence[Result]]) -> Iterator[list[str]]:
    """One decision on any three traits, under the default settings and with every usable sample at full quality."""
    config = Config()
    claim = Claim("chimera", config.default_activity, config.activity(config.default_activity), config.fusion, True)
    traits = [HeldOutScores.of(name, results[name]) for name in MATCHERS if name in results]
    for three in itertools.combinations(traits, 3):
        genuine, impostor = (
            [
                decide(claim, list(map(HeldOutScores.hearing, three, scores))).accepted
                for chimera in zip(*(getattr(trait, side) for trait in three), strict=False)
                for scores in zip(*chimera, strict=False)
            ]
            for side in ("genuine", "impostor")
        )
        yield [
            " + ".join(trait.trait for trait in three),
            str(min(len(trait.genuine) for trait in three)),
            f"{genuine.count(False)}/{len(genuine)}",
            f"{impostor.count(True)}/{len(impostor)}",
        ]
