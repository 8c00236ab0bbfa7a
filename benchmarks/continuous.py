"""Continuous verification, learnt on session 2 of gait-hapt and run on its three whole runs of session 1."""

import csv
from pathlib import Path

import numpy as np

from benchmarks.command import data_folder
from biostation.calibration.thresholds import fit_calibration
from biostation.calibration.training import Person, cohort_trials
from biostation.calibration.trials import Trial
from biostation.core.errors import TryAgain
from biostation.core.samples import Motion
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.modalities.gait import TRAIT
from biostation.edge.modalities.gait.recent import part_of
from biostation.edge.verifier.continuous.learning import Learning
from biostation.edge.verifier.continuous.trust import Trust

MATCHER = TRAIT.matchers[0].shipped()
LEVEL, STAIRS = {"walking"}, {"upstairs", "downstairs"}
GRANTED_BEFORE_S = 5  # the first step


def main() -> None:
    folder = data_folder(__doc__) / "gait-hapt"
    runs = {path.name[:4]: _run(path) for path in sorted(folder.glob("continuous/*1.csv"))}
    people = {path.name: path for path in sorted(folder.glob("s[0-9]*"))}
    cohort = [Person(name, list(map(TRAIT.read_file, sorted(path.glob("session*"))))) for name, path in people.items()]
    trials = cohort_trials(MATCHER, cohort, TRAIT.enrolment_samples)
    print("| Walker | Trusted on level ground | With stairs | Owners of other units | Dropped in 30 s | Longest |")
    print("|-|-|-|-|-|-|")
    for walker, (motion, level, stairs) in runs.items():
        seconds_a_reading = np.median(np.diff(motion.time_s))
        lost = {}
        for owner, path in people.items():
            calibration = _calibration(trials, {owner, walker})
            try:
                lost[owner] = _trust_lost_at(path, calibration, motion, motion.time_s[level][0] - GRANTED_BEFORE_S)
            except TryAgain as error:
                print(f"{owner} cannot use it: {error.cause}") if walker == next(iter(runs)) else None
        trusted = motion.time_s < lost.pop(walker)
        walked_s = (
            np.array([((level | stairs) & (motion.time_s < at)).sum() for at in lost.values()]) * seconds_a_reading
        )
        shares = f"{trusted[level].mean():.0%} | {trusted[level | stairs].mean():.0%}"
        print(f"| {walker} | {shares} | {len(lost)} | {(walked_s <= 30).sum()} | {walked_s.max():.0f} s |")


def _run(path: Path) -> tuple[Motion, np.ndarray, np.ndarray]:
    motion = TRAIT.read_file(path)
    with path.with_stem(f"{path.stem}-labels").open() as file:
        labels = list(csv.DictReader(file))

    def during(activities: set[str]) -> np.ndarray:
        spans = [(float(row["start_s"]), float(row["end_s"])) for row in labels if row["activity"] in activities]
        return np.any([(start <= motion.time_s) & (motion.time_s < end) for start, end in spans], axis=0)

    return motion, during(LEVEL), during(STAIRS)


def _calibration(trials: list[Trial], left_out: set[str]) -> Calibration:
    others = [trial for trial in trials if not {trial.client, trial.person} & left_out]
    return fit_calibration(others, model_id=MATCHER.model_id, device_model="file", data="gait-hapt")


def _trust_lost_at(owner: Path, calibration: Calibration, motion: Motion, granted_s: float) -> float:
    learning = Learning(MATCHER, calibration)
    for walk in sorted(owner.rglob("session2*")):
        learning.hear([TRAIT.read_file(walk)])
    trust = Trust(MATCHER, learning.habits())
    trust.grant(granted_s)
    events = trust.feed(part_of(motion, slice(np.searchsorted(motion.time_s, granted_s), None)))
    return next((event.time_s for event in events if not event.trusted), np.inf)


if __name__ == "__main__":
    main()
