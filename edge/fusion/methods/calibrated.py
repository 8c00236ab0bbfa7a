"""The station's built-in rules, which need only each trait's own calibration."""

from dataclasses import dataclass

import numpy as np

from biostation.core.samples import Floats
from biostation.core.settings.fusion import FusionSettings
from biostation.edge.fusion.attempts import Attempts, Flags
from biostation.edge.fusion.calibrating import calibrate
from biostation.edge.fusion.evidence import Panel, Witness
from biostation.edge.fusion.learners import rows_by_pattern
from biostation.edge.fusion.method import Method


@dataclass(eq=False)
class CalibratedRule(Method):
    """The sum of capped log-likelihood ratios, or a belief rule. Its score is log odds."""

    rule: str = "likelihood-ratio"
    probability: str = "pignistic"

    def _fit(self, attempts: Attempts, genuine: Flags) -> None:
        self.sources_ = list(attempts.sources)
        self.calibrations_ = [
            calibrate(x[genuine & has], [x[~genuine & has]], data=f"the scores of {source}")
            for source, x, has in zip(attempts.sources, attempts.scores.T, attempts.present.T, strict=True)
        ]

    def _score(self, attempts: Attempts) -> Floats:
        settings, fused = FusionSettings.model_validate(self.get_params()), np.empty(len(attempts))
        for columns, rows in rows_by_pattern(attempts.present):
            panel = Panel(tuple(Witness(self.sources_[c], self.calibrations_[c]) for c in columns), settings)
            heard = attempts[rows].columns(columns.tolist())
            fused[rows] = panel.fuse(heard.scores.T, heard.qualities.T)
        return fused
