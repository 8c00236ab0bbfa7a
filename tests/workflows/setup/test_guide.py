"""Follows docs/installer.md with the real wheel. The libraries are lent by this environment instead of being packed."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from biostation.workflows.setup.answers import read_answers
from tests.running_station import FREE_PORTS, wait_for
from tests.systemd.units import ROOT
from tests.test_docs import blocks
from tests.workflows.service.processes import PATIENCE_S, started

GUIDE = "docs/installer.md"


def make_kit(folder, version=None):
    shutil.rmtree(kit := folder / "kit", ignore_errors=True)
    builder = WheelBuilder(str(ROOT))
    if version:
        builder.metadata.config["project"] |= {"version": version, "dynamic": []}
    [wheel] = builder.build(directory=str(kit / "wheels"), versions=["standard"])
    shutil.copy(ROOT / "scripts/install-kit", kit / "install")
    subprocess.run("sha256sum install wheels/* > SHA256SUMS", shell=True, cwd=kit, check=True)
    return Path(wheel)


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    """Runs a line of the guide. The program goes into a scratch folder, which pip cannot fill from any index."""
    target, here = tmp_path / "opt", Path(sysconfig.get_path("purelib"))
    (known_to_pip := tmp_path / "known").mkdir()
    for library in here.glob("*.dist-info"):
        if not library.name.startswith("biostation"):
            (known_to_pip / library.name).symlink_to(library)
    monkeypatch.setenv("PYTHONPATH", str(here))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    monkeypatch.setenv("PATH", os.pathsep.join([f"{target}/bin", str(Path(sys.executable).parent), os.defpath]))

    def run(line):
        line = f"env PYTHONPATH={known_to_pip} {line} {target}" if line == "sh kit/install" else line
        return subprocess.run(shlex.split(line), cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    return run


def test_five_commands_commission_a_simulated_station_and_an_upgrade_keeps_it(terminal, tmp_path):
    *commands, last = blocks(GUIDE, "sh")[0].splitlines()
    assert len(commands) < 5
    make_kit(tmp_path)
    (home := Path(os.environ["XDG_DATA_HOME"], "biostation")).mkdir(parents=True)
    (home / "station.toml").write_text(FREE_PORTS)
    for command in commands:
        ended = terminal(command)
        assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "calibration" in (tmp_path / "commissioning.html").read_text()
    calibrations = terminal("biostation calibrate history --json").stdout
    assert "SIM-" in calibrations

    make_kit(tmp_path, "99")
    assert terminal("sh kit/install").returncode == 0
    assert [info.name for info in tmp_path.glob("opt/lib/*/*/biostation-*")] == ["biostation-99.dist-info"]
    upgraded = json.loads(terminal(f"biostation setup --simulated --root root --home {home} --json").stdout)
    assert (tmp_path / "root/etc/udev/rules.d/70-biostation.rules").exists()
    assert upgraded["recovery_key"] is None
    assert terminal("biostation calibrate history --json").stdout == calibrations
    with started([*last.split(), "--json"]) as station:
        wait_for(lambda: set(station.health()["devices"].values()) == {"ready"})
        station.process.terminate()
        assert station.process.wait(PATIENCE_S) == 0


def test_a_damaged_kit_installs_nothing(terminal, tmp_path):
    os.truncate(make_kit(tmp_path), 1000)
    assert "The kit is damaged" in terminal("sh kit/install").stderr
    assert not (tmp_path / "opt").exists()


def test_the_example_answers_are_valid(answers, tmp_path):
    (tmp_path / "anna.txt").write_text("correct horse\n")
    assert read_answers(answers(blocks(GUIDE, "toml")[0])).password == "correct horse"
