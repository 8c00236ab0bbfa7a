import shutil
from dataclasses import replace

import numpy as np
import pytest

from biostation.core.samples import Audio, Motion, PenTrace
from tests.people import enrolment_of, save, visit_of

ALLOWED = ("--id-checked", "--consent")


@pytest.fixture
def from_files(tmp_path):
    def arguments(samples):
        listed = [(t, s) for t, given in samples.items() for s in (given if isinstance(given, list) else [given])]
        return [f"--from={trait}={save(sample, tmp_path / f'{trait}{n}')}" for n, (trait, sample) in enumerate(listed)]

    return arguments


@pytest.fixture
def ada(cli, from_files):
    run = cli("enrol", "ada", *ALLOWED, *from_files(enrolment_of(0)))
    assert run.status == 0
    assert "Made a test home" in run.err


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_accept_and_refer(cli, ada, from_files):
    accepted = cli("verify", "ada", *from_files(visit_of(0)))
    assert (accepted.status, accepted.out.split(":")[0]) == (0, "ACCEPT ada (test home)")
    referred = cli("verify", "ada", "--json", *from_files(visit_of(1)))
    assert (referred.status, referred.json["outcome"]) == (1, "refer")
    assert [result["evidence"] < 0 for result in referred.json["traits"]] == [True] * 3


@pytest.mark.parametrize("flags", [[], ["--consent"], ["--id-checked"]])
def test_enrolment_needs_the_id_check_and_consent(cli, from_files, flags):
    assert cli("enrol", "ada", *flags, *from_files(enrolment_of(0, ["gait"]))).status == 2
    assert cli("clients", "list", "--json").json == []


def clipped():
    voice = visit_of(0)["voice"]
    return replace(voice, waveform=np.clip(300 * voice.waveform, -1, 1))


@pytest.mark.parametrize(
    ("trait", "make"),
    [
        pytest.param("voice", lambda: Audio(np.zeros(48_000, np.float32), 16_000), id="silence"),
        pytest.param("voice", clipped, id="clipping"),
        pytest.param("signature", lambda: PenTrace(np.zeros(1), np.ones((1, 2)), np.ones(1), np.zeros(1)), id="a dot"),
        pytest.param("gait", lambda: Motion(np.arange(900) / 50, np.tile([1.0, 0, 0], (900, 1))), id="standing"),
        pytest.param("gait", lambda: Motion(np.arange(900) / 50, np.full((900, 3), np.nan)), id="NaN"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(cli, ada, from_files, tmp_path, trait, make):
    before, bad = snapshot(tmp_path / "home"), save(make(), tmp_path / "bad")
    others = from_files({name: sample for name, sample in visit_of(0).items() if name != trait})
    for command in (["verify", "ada", *others], ["enrol", "bo", *ALLOWED]):
        run = cli(*command, f"--from={trait}={bad}")
        assert (run.status, run.out) == (2, "")
        assert run.err.startswith(f"Error: {bad}")
    assert snapshot(tmp_path / "home") == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bo", "--from", "gait=walk.csv"], "'bo'"),
        (["ada", "--from", "gait=walk.csv"], "walk.csv: No such file"),
        (["ada", "--from", "smell=a.csv"], "no trait called 'smell'"),
        (["ada", "--from", "walk.csv"], "needs a trait and a file"),
        (["ada", "--activity", "heist"], "no activity called 'heist'"),
        (["ada"], "no sample and no device"),
    ],
)
def test_bad_usage(cli, ada, arguments, message):
    run = cli("verify", *arguments, "--json")
    assert run.status == 2
    assert message in run.err
    assert message in run.json["cause"]


def test_a_wrong_vault_key(cli, ada, tmp_path, monkeypatch):
    before = snapshot(tmp_path / "home")
    monkeypatch.setenv("BIOSTATION_KEY_FILE", str(tmp_path / "other.key"))
    assert cli("--home", tmp_path / "other", "clients", "list").status == 0
    run = cli("clients", "list")
    assert run.status == 2
    assert "other.key is not the key" in run.err
    assert snapshot(tmp_path / "home") == before


def test_a_lost_vault_is_not_made_anew_and_no_vault_passes_an_audit(cli, ada, tmp_path):
    shutil.rmtree(tmp_path / "home" / "vault")
    assert (cli("clients", "audit").status, cli("clients", "list").status) == (2, 3)
    assert not (tmp_path / "home" / "vault").exists()


def test_a_missing_device_is_a_fault(cli, ada, tmp_path):
    (tmp_path / "home" / "station.toml").write_text(f"[devices.hip]\ndriver = 'mr100'\nport = '{tmp_path}/gone'")
    assert cli("enrol", "bo", *ALLOWED).status == 3
    run = cli("verify", "ada")
    assert (run.status, run.out.split()[0]) == (3, "REFER")


def test_the_clients_rights(cli, ada, from_files):
    name = "<b>[red]a/+#'; DROP TABLE clients"
    assert cli("enrol", name, *ALLOWED, "--operator", "desk 4", *from_files(enrolment_of(1, ["gait"]))).status == 0
    assert name in cli("clients", "list").out
    assert "ID checked by desk 4" in cli("clients", "show", name).out
    assert cli("clients", "export", name).json["record"]["consents"][0]["traits"] == ["gait"]
    assert cli("clients", "erase", name).status == 2
    assert cli("clients", "erase", name, "--yes").status == 0
    assert [client["name"] for client in cli("clients", "list", "--json").json] == ["ada"]
    assert cli("clients", "audit", "--json").json["intact"]
