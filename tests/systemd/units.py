"""Reads the shipped unit."""

from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
UNIT = ROOT / "systemd" / "biostation.service"


def directives(unit=UNIT):
    """Each key's values, in order."""
    found = defaultdict(list)
    for line in unit.read_text().splitlines():
        if "=" in line and not line.startswith("#"):
            key, _, value = line.partition("=")
            found[key].append(value)
    return dict(found)
