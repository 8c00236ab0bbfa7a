"""Trained fusion: one classifier for all matchers (SSJP), one for each trait (MSJP) or one for each matcher (MSSP)."""

from dataclasses import dataclass

import numpy as np

from biostation.core.samples import Floats
from biostation.edge.fusion.attempts import Attempts, Flags
from biostation.edge.fusion.learners import LEARNERS
from biostation.edge.fusion.method import Method
from biostation.edge.fusion.methods.scales import Scale

ARCHITECTURES = ("mssp", "msjp", "ssjp")
ARRANGEMENTS = ("x", "x-q", "x-xq", "x-q-xq")


@dataclass(eq=False)
class Classifier(Method):
    """`inputs` names what each classifier sees: scores (x), their qualities (q), and each score times each quality."""

    learner: str = "logistic"
    architecture: str = "ssjp"
    inputs: str = "x"

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.scale_ = Scale().fit(attempts.scores, genuine)
        columns = range(len(attempts.sources))
        keys = {"mssp": list(columns), "msjp": attempts.sources, "ssjp": [0 for _ in columns]}[self.architecture]
        self.groups_ = [[column for column in columns if keys[column] == key] for key in dict.fromkeys(keys)]
        self.learners_ = [
            LEARNERS[self.learner]().fit(inputs, genuine[heard]) for heard, inputs in self._arranged(attempts)
        ]

    def _score(self, attempts: Attempts) -> Floats:
        """Log-likelihood ratios and margins add up. Probabilities multiply, and a missing trait's is one half."""
        total = np.zeros(len(attempts))
        multiplies = self.learner == "logistic" and len(self.groups_) > 1
        for learner, (heard, inputs) in zip(self.learners_, self._arranged(attempts), strict=True):
            output = learner.score(inputs)
            total[heard] += np.log(2) - np.logaddexp(0, -output) if multiplies else output
        return total

    def _arranged(self, attempts: Attempts) -> list[tuple[Flags, Floats]]:
        """For each classifier, the attempts that it hears and its inputs."""
        scores = self.scale_.transform(attempts.scores)
        shortfalls = np.where(attempts.present, attempts.qualities - 1, np.nan)  # so that a good sample adds nothing
        arranged = []
        for group in self.groups_:
            x, q = scores[:, group], shortfalls[:, group]
            parts = [
                (x[:, :, None] * q[:, None, :]).reshape(len(x), -1) if name == "xq" else {"x": x, "q": q}[name]
                for name in self.inputs.split("-")
            ]
            heard = attempts.columns(group).heard
            arranged.append((heard, np.hstack(parts)[heard]))
        return arranged
