"""A home's fitted fusion rules, and what a user-dependent one has learnt of one client."""

import hashlib
from functools import lru_cache
from pathlib import Path
from statistics import fmean

from biostation.core.errors import InputError
from biostation.core.settings.fusion import BUILT_IN_RULES
from biostation.edge.fusion.station_rule import StationRule
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.decision import Decision
from biostation.edge.verifier.home import MODELS_NAME, Home, config_of

PROFILE_FORMAT = 1


def rule_file(home: Path, name: str) -> Path:
    return home / MODELS_NAME / "fusion" / f"{name}.npz"


def installed_rule(home: Path, name: str) -> tuple[StationRule, str]:
    """The rule, and a digest that tells it from any other fit."""
    path = rule_file(home, name)
    if not path.is_file():
        raise InputError(
            f"station.toml names the fusion rule {name!r}, which is not installed",
            "Fit it with `biostation evaluate --report` and run `biostation fusion install`, or remove that line.",
        )
    return _loaded(path, path.stat().st_mtime_ns)


def rehearse_rule(home: Path) -> None:
    """Load the fitted rule of station.toml, if it names one, with all that it imports to learn from a visit."""
    if (name := config_of(home).fusion.rule) not in BUILT_IN_RULES:
        rule, _ = installed_rule(home, name)
        if rule.personal:
            rule.learn(None, dict.fromkeys(rule.sources, 1.0))


class ClientRule:
    """The fitted rule of station.toml, if it names one, as it stands for one client.

    The client's part is in the vault, under their key, and goes when they do.
    """

    def __init__(self, home: Home, client: str) -> None:
        self._vault, self._client, name = home.vault, client, home.config.fusion.rule
        self.fitted: StationRule | None
        self.fitted, self._digest = (None, "") if name in BUILT_IN_RULES else installed_rule(home.folder, name)
        self._profile = None
        if self.fitted and self.fitted.personal:
            stored = self._vault.fusion_profile(client)
            if stored and (stored["format"], stored["rule"]) == (PROFILE_FORMAT, self._digest):
                self._profile, self.fitted = stored, self.fitted.for_client(stored)

    def learn(self, decision: Decision) -> None:
        """Only from acceptances, and only from the flawless samples in them."""
        flawless = [(TRAITS[r.trait].source, r.evidence) for r in decision.traits if r.quality == 1 and r.evidence]
        if self.fitted and self.fitted.personal and decision and decision.rule == self.fitted.name and flawless:
            visit = {source: fmean(e for other, e in flawless if other == source) for source, _ in flawless}
            profile = self.fitted.learn(self._profile, visit)
            self._vault.set_fusion_profile(self._client, {"format": PROFILE_FORMAT, "rule": self._digest, **profile})


@lru_cache(maxsize=4)
def _loaded(path: Path, modified_ns: int) -> tuple[StationRule, str]:
    rule = StationRule.load(path)
    return rule, hashlib.sha256(rule.to_bytes()).hexdigest()[:16]
