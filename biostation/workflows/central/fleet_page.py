"""The fleet as a table for a terminal, and as a page."""

from collections.abc import Mapping, Sequence

from biostation.calibration.report import Page, Section, Table, Verdict
from biostation.core.clock import wall_time
from biostation.workflows.central.fleet import Branch

HEADINGS = ("station", "status", "heard", "release", "oldest calibration", "attempts", "refused", "bad messages")


def overview(branch: Branch) -> tuple[object, ...]:
    ages = branch.calibration_age_days.values()
    oldest = "none" if None in ages else f"{max(filter(None, ages), default=0)} days" if ages else "-"
    rate = "-" if branch.refusal_rate is None else f"{branch.refusal_rate:.1%}"
    heard = branch.last_heard_at[:16].replace("T", " ") if branch.last_heard_at else "-"
    counts = branch.verifications, rate, sum(branch.refused_messages.values())
    return branch.station, branch.status, heard, branch.release, oldest, *counts


def fleet_page(branches: Sequence[Branch], days: int) -> Page:
    """Those that need attention come first."""
    ordered = sorted(branches, key=lambda branch: branch.well)
    rows = [(_verdict(branch), *overview(branch)) for branch in ordered]
    ailing = sum(not branch.well for branch in branches)
    summary = Section("Stations", [f"Needing attention: {ailing} of {len(branches)}.", Table(("", *HEADINGS), rows)])
    subtitle = f"{wall_time():%Y-%m-%d %H:%M} UTC. Counts are of the last {days} days."
    return Page(
        "The fleet",
        subtitle,
        [summary, *filter(None, map(_details, ordered))],
        Verdict.WARNING if ailing else Verdict.PASS,
    )


def _verdict(branch: Branch) -> Verdict:
    if branch.well:
        return Verdict.SKIPPED if branch.status == "revoked" else Verdict.PASS
    return Verdict.FAIL if branch.status in ("down", "silent") else Verdict.WARNING


def _details(branch: Branch) -> Section | None:
    ages = {device: "none" if days is None else f"{days} days" for device, days in branch.calibration_age_days.items()}
    facts = {
        "problems": "; ".join(branch.problems),
        "devices": _listed(branch.devices),
        "calibrations": _listed(ages),
        "models": ", ".join(branch.models),
        "refusals": _listed(branch.refusals),
        "bad messages": _listed(branch.refused_messages),
    }
    rows = [(name, fact) for name, fact in facts.items() if fact]
    return Section(branch.station, [Table(("status", branch.status), rows)], _verdict(branch)) if rows else None


def _listed(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in values.items())
