"""`fusion list` and `fusion install`: which rule joins a station's traits."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from biostation.core.errors import InputError
from biostation.core.progress import Notice, no_notice
from biostation.core.settings.fusion import BUILT_IN_RULES, DEFEATS_ERASURE, FITTED_RULES
from biostation.edge.fusion.features import FEATURE_METHODS
from biostation.edge.fusion.fitted import DAMAGE
from biostation.edge.fusion.methods import FAMILIES
from biostation.edge.fusion.station_rule import Shortlist, StationRule
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.home import Home, config_of, home_folder
from biostation.edge.verifier.rules import rule_file
from biostation.workflows.setup.changes import Changes
from biostation.workflows.setup.station_file import StationFile

SHORTLIST_SUFFIX = ".fusion"


@dataclass(frozen=True)
class MethodStatus:
    name: str
    family: str
    station: str  # "in use", "ready", "needs fitting" or "library only"


@dataclass(frozen=True)
class InstalledFusion:
    rule: str
    sources: list[str]  # that a fitted rule knows; empty for a built-in one, which takes any
    also_ready: list[str]


def list_fusion(home: str | os.PathLike[str] | None = None) -> list[MethodStatus]:
    folder = home_folder(home)
    in_use = config_of(folder).fusion.rule

    def status(name: str) -> str:
        if name in BUILT_IN_RULES or rule_file(folder, name).exists():
            return "in use" if name == in_use else "ready"
        return "needs fitting" if name in FITTED_RULES else "library only"

    families: dict[str, Iterable[str]] = {**FAMILIES, "feature": FEATURE_METHODS}
    return [MethodStatus(name, family, status(name)) for family, names in families.items() for name in names]


def install_fusion(
    file: str | os.PathLike[str],
    *,
    method: str | None = None,
    traits: Mapping[str, str] | None = None,
    home: str | os.PathLike[str] | None = None,
    notice: Notice = no_notice,
) -> InstalledFusion:
    """Make a report's choice, or another `method` of it, the station's rule. `traits` maps columns' names to traits."""
    path, folder = Path(file), home_folder(home)
    path = path.with_suffix(SHORTLIST_SUFFIX) if path.suffix.lower() in (".html", ".htm") else path
    report_choice, rules = _read_rules(path, traits or {})
    chosen = method or report_choice
    if chosen in FEATURE_METHODS:
        raise InputError(f"{chosen} {DEFEATS_ERASURE}", "Install a method that joins scores.")
    if chosen not in BUILT_IN_RULES and chosen not in rules:
        cause = f"{path} holds no rule called {chosen!r} that a station can use"
        raise InputError(cause, f"Use one of: {', '.join([*sorted(BUILT_IN_RULES), *rules])}.")
    known = {TRAITS[name].source for name in TRAITS.names()}
    columns = dict.fromkeys(source for rule in rules.values() for source in rule.sources)
    if strange := [source for source in columns if source not in known]:
        if chosen in rules:
            cause = f"{path}: it is not clear which trait gave the scores called {strange[0]!r}"
            raise InputError(cause, f"Say so with --trait {strange[0]}=TRAIT.")
        rules = {}

    with Home.open(folder, notice=notice).vault as vault:
        settings = StationFile(folder)
        settings.update({"fusion": {"rule": chosen}})
        vault.record_event("fusion", details={"rule": chosen, "file": path.name})
        for name, rule in rules.items():
            rule.save(rule_file(folder, name))
        settings.save(Changes())
    return InstalledFusion(chosen, list(columns) if chosen in rules else [], [name for name in rules if name != chosen])


def _read_rules(path: Path, traits: Mapping[str, str]) -> tuple[str, dict[str, StationRule]]:
    """Each rule is tried once, so that a damaged one is met here and not with a client at the desk."""
    shortlist, renamed = Shortlist.load(path), {column: TRAITS[trait].source for column, trait in traits.items()}
    try:
        rules = {
            name: replace(rule, sources=[renamed.get(source, source) for source in rule.sources])
            for name, rule in shortlist.rules.items()
        }
        trial = np.zeros(1), np.ones(1)
        if all(
            name == rule.name and name in FITTED_RULES and np.isfinite(rule.log_odds({rule.sources[0]: trial})).all()
            for name, rule in rules.items()
        ):
            return str(shortlist.chosen), rules
    except DAMAGE:
        pass
    raise InputError(f"{path} is damaged", "Copy it again, or run `biostation evaluate` again.")
