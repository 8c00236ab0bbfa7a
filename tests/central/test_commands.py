"""The administrator's commands, and a running station that has joined."""

import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import biostation
from biostation.central.servers.programs import install
from biostation.core.errors import BiostationError
from biostation.edge.sessions.reception import Reception
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.central.branch import Branch, centre_finding
from biostation.workflows.demo.visitors import Visitors
from biostation.workflows.rig import Rig
from tests.people import enrolment_of, visit_of
from tests.running_station import MANAGER, RunningStation, wait_for

UNITS = Path(__file__).parents[2] / "systemd" / "central"


@pytest.fixture
def central(cli, deployment):
    return lambda *arguments, home=deployment.home: cli("central", *arguments, "--home", home)


def test_a_station_that_stood_alone_moves_in(central, new_station, tmp_path):
    home, credential = tmp_path / "alone", tmp_path / "credential.json"
    with biostation.Station(home) as alone:
        alone.enrol("Odo Movedin", enrolment_of(6), id_checked=True, consent=True)
        key_file = alone.home.vault.key_file
    assert central("add", "alone", "--to", credential).status == 0
    assert credential.stat().st_mode & 0o077 == 0
    assert central("join", credential, home=home).status == 0
    with biostation.Station(home) as joined:
        assert not joined._registers.of("Odo Movedin").remote
    moved = central("move-in", home, "--key-file", key_file, "--yes", "--json")
    assert moved.json["moved"] == ["Odo Movedin"]
    assert new_station().verify("Odo Movedin", visit_of(6)).accepted
    with biostation.Station(home) as joined:
        assert joined.clients() == []
        assert joined.verify("Odo Movedin", visit_of(6, attempt=2)).accepted
    assert central("revoke", "alone", "--yes").status == 0
    refused = central("join", credential, home=tmp_path / "another")
    assert (refused.status, "revoked" in refused.err) == (3, True)


def test_bad_usage_changes_nothing(central, station, tmp_path):
    (junk := tmp_path / "junk.json").write_text("[[")
    for arguments, message in [
        (("add", "a.b", "--to", tmp_path / "new"), "cannot be a station's name"),
        (("add", station.home.folder.name, "--to", tmp_path / "new"), "already"),
        (("add", "fine", "--to", junk), "exists already"),
        (("revoke", "nobody", "--yes"), "no station called"),
        (("join", junk), "not a station's credential"),
        (("move-in", tmp_path / "nothing", "--yes"), "no station's vault"),
    ]:
        run = central(*arguments)
        assert (run.status, message in run.err) == (2, True), run.err
    assert not (tmp_path / "new").exists()
    assert "not a centre's home" in central("fleet", home=tmp_path).err


def test_sessions_run_on_the_centre_and_the_fleet_shows_them(central, deployment, new_home, tmp_path):
    home, visitors = new_home(), Visitors()
    models = ModelStore(home.folder)
    with Rig(["neo-pen", "mr100"], math.inf) as rig:
        branch = Branch(home, home.config.central, models, rig)
        with Reception(home, models, rig, person := rig.person(visitors), branch.register) as reception:
            wait_for(lambda: all(health.state == "ready" for health in reception.devices()))
            desk = RunningStation(reception, rig, visitors, person)
            assert desk.enrol("Ida Atdesk", distinct=True).outcome == "enrolled"
            assert desk.verify("Ida Atdesk").signed.result.client == "Ida Atdesk"
            referred = desk.verify("Ida Atdesk", person=1)
            assert reception.rule(referred.reference, MANAGER, approve=True, note="Passport").ruling
        branch.chore(lambda: type("Health", (), {"status": "degraded", "problems": ["<b>pen</b> is faulty"]})).job()
        assert branch.findings == ()
        branch.close()
    assert centre_finding(home).verdict == "pass"
    record = deployment.centre.home.vault.client("Ida Atdesk")
    sessions = [entry.details["outcome"] for entry in record.history if entry.event.endswith(" session")]
    assert (sessions, record.standing.failures) == (["enrolled", "accept", "refer", "approved"], 0)

    def shown():
        return {each["station"]: each for each in central("fleet", "--json").json}[home.folder.name]

    wait_for(lambda: shown()["verifications"] == 2)
    assert (shown()["refusal_rate"], shown()["release"]) == (0.5, biostation.__version__)
    assert shown()["calibration_age_days"]
    assert central("fleet", "--page", tmp_path / "fleet.html").status == 1
    assert "&lt;b&gt;pen&lt;/b&gt; is faulty" in (tmp_path / "fleet.html").read_text()


def test_without_micromamba_the_user_is_told_where_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BiostationError, match="Put micromamba on the PATH"):
        install(tmp_path / "servers")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("unit", sorted(UNITS.glob("*.service")), ids=lambda unit: unit.name)
def test_systemd_finds_nothing_wrong_with_the_units(tmp_path, unit):
    copy = tmp_path / unit.name.replace("@", "@1")
    copy.write_text(unit.read_text().replace("/opt/biostation/bin/biostation", sys.executable))
    verdict = subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", copy], capture_output=True)
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, b"")
