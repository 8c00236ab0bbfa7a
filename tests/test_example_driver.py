"""The example package, found only by the entry points of its own pyproject.toml."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "examples" / "biostation-ankle-band"
CONFIG = """
[devices.ankle]
driver = "ankle-band"
simulator = { speed = inf }
[checks]
listen_s = 2
most_rate_error_percent = 100
most_jitter_ms = 1e6
most_latency_ms = 1e6
most_recovery_s = 60
"""


@pytest.fixture
def biostation(tmp_path):
    """The command, with the example laid out as an installer leaves it."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    (info := tmp_path / "site" / "biostation_ankle_band-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    with (info / "entry_points.txt").open("w") as file:
        for group, points in project["entry-points"].items():
            print(f"[{group}]", *(f"{name} = {target}" for name, target in points.items()), sep="\n", file=file)
    (home := tmp_path / "home").mkdir()
    (home / "station.toml").write_text(CONFIG)
    environment = {**os.environ, "PYTHONPATH": f"{info.parent}{os.pathsep}{EXAMPLE}", "BIOSTATION_HOME": str(home)}

    def run(*words):
        command = [sys.executable, "-c", "from biostation.cli import main; main()", *words, "--json"]
        return json.loads(subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE).stdout)

    return run


def test_it_passes_every_check_of_the_self_test(biostation):
    (device,) = biostation("selftest")["devices"]
    assert [result for result in device["results"] if result["verdict"] != "pass"] == []
    assert (device["driver"], len(device["results"])) == ("ankle-band", 15)


def test_the_station_enrols_and_scores_through_it(biostation):
    biostation("enrol", "ada", "--id-checked", "--consent")
    (gait,) = biostation("verify", "ada")["traits"]
    assert (gait["trait"], gait["status"], gait["origin"]) == ("gait", "scored", "simulated") and gait["evidence"] > 0
