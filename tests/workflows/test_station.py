import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import biostation
from biostation.edge.modalities.gait.harmonics import HarmonicsMatcher
from biostation.edge.vault import Vault
from biostation.edge.verifier import models
from tests.people import enrolment_of, visit_of

CHECKED = {"id_checked": True, "consent": True}


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def station(home):
    with biostation.Station(home) as station:
        station.enrol("ada", enrolment_of(0), **CHECKED)
        yield station


@pytest.mark.parametrize(
    "traits", [("signature", "voice", "gait"), ("gait", "voice"), ("voice", "signature"), ("signature", "gait")]
)
def test_any_subset_accepts_the_client_and_refers_another(station, traits):
    assert station.verify("ada", visit_of(0, traits=traits)).outcome == "accept"
    assert station.verify("ada", visit_of(1, traits=traits)).outcome == "refer"


@pytest.mark.parametrize("rule", ["dempster", "modified-dempster", "yager"])
def test_the_rule_comes_from_the_configuration(station, home, rule):
    (home / "station.toml").write_text(f"[fusion]\nrule = '{rule}'")
    with biostation.Station(home) as reopened:
        genuine, impostor = reopened.verify("ada", visit_of(0)), reopened.verify("ada", visit_of(1))
    assert (genuine.rule, genuine.outcome, impostor.outcome) == (rule, "accept", "refer")


def test_a_decision_is_in_the_clients_history(station):
    decision = station.verify("ada", visit_of(0))
    stored = station.client("ada").history[-1].details
    assert (stored["outcome"], stored["evidence"], stored["test"]) == ("accept", decision.evidence, True)
    assert {result["origin"] for result in stored["traits"]} == {"file"}
    assert all(result["calibration"].startswith("starter") for result in stored["traits"])


def test_an_enrolled_or_earlier_sample_is_a_replay(station):
    enrolled = {**visit_of(0, attempt=2), "voice": enrolment_of(0)["voice"][1]}
    assert station.verify("ada", enrolled).reason == "replay"
    assert [station.verify("ada", visit_of(0)).reason for _ in range(2)] == ["match", "replay"]


def test_of_callers_racing_with_one_sample_only_one_is_accepted(station):
    visit = visit_of(0)
    with ThreadPoolExecutor(4) as pool:
        reasons = sorted(decision.reason for decision in pool.map(lambda _: station.verify("ada", visit), range(4)))
    assert reasons == ["match", "replay", "replay", "replay"]


def test_an_existing_client_is_replaced_only_on_request(station):
    with pytest.raises(biostation.InputError, match="already enrolled"):
        station.enrol("ada", enrolment_of(1), **CHECKED)
    assert station.verify("ada", visit_of(0))
    station.enrol("ada", enrolment_of(1), mode="replace", **CHECKED)
    assert station.verify("ada", visit_of(1))
    assert not station.verify("ada", visit_of(0, attempt=2))


def test_a_trait_gives_no_evidence_until_it_is_added(station):
    station.enrol("bo", enrolment_of(1, ["gait"]), **CHECKED)
    assert station.verify("bo", visit_of(1)).reason == "too_little_evidence"
    station.enrol("bo", enrolment_of(1, ["voice"]), mode="add", **CHECKED)
    assert station.verify("bo", visit_of(1, attempt=2))


def test_one_unusable_sample_enrols_nothing(station):
    samples = enrolment_of(1)
    samples["voice"][2] = replace(samples["voice"][2], waveform=np.zeros(48_000, dtype=np.float32))
    with pytest.raises(biostation.TryAgain, match="voice sample 3"):
        station.enrol("bo", samples, **CHECKED)
    assert [client.name for client in station.clients()] == ["ada"]


@pytest.mark.parametrize(
    ("numbers", "message"), [([0, 1], "takes 3 to 50 samples, not 2"), ([0, 1, 0], "sample 3 repeats")]
)
def test_enrolment_needs_enough_distinct_samples(station, numbers, message):
    signatures = enrolment_of(1)["signature"]
    with pytest.raises(biostation.InputError, match=message):
        station.enrol("bo", {"signature": [signatures[number] for number in numbers]}, **CHECKED)


@pytest.mark.parametrize("wrong", [{"consent": "no"}, {"mode": "update"}, {"samples": {"gait": [None]}}])
def test_arguments_that_only_look_right(station, wrong):
    with pytest.raises(biostation.InputError):
        station.enrol("bo", **({"samples": enrolment_of(1, ["gait"])} | CHECKED | wrong))


@pytest.mark.parametrize("trait", ["signature", "vein", "fingerprint"])
def test_two_peoples_files_do_not_enrol_as_one_client(station, trait):
    mixed = enrolment_of(1, [trait])[trait] + enrolment_of(2, [trait])[trait]
    with pytest.raises(biostation.InputError, match=f"sample {len(mixed) // 2 + 1} does not look like"):
        station.enrol("bo", {trait: mixed}, **CHECKED)


def test_two_tries_of_one_trait_are_not_one_verification(station):
    with pytest.raises(biostation.InputError, match="more than once"):
        station.verify("ada", {"voice": [visit_of(1)["voice"], visit_of(0)["voice"]]})


@pytest.mark.parametrize("score", [np.nan, np.inf])
def test_a_non_finite_score_refers(station, monkeypatch, score):
    monkeypatch.setattr(HarmonicsMatcher, "compare", lambda *_: np.array([score]))
    assert station.verify("ada", visit_of(0)).reason == "invalid_score"


def test_a_decision_that_cannot_be_stored_is_a_referral(station, home):
    with sqlite3.connect(home / "vault" / "vault.db") as database:
        database.execute("CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    decision = station.verify("ada", visit_of(0))
    assert (decision.outcome, decision.reason, decision.station_at_fault) == ("refer", "not_stored", True)


def test_a_client_outlives_the_release_that_shipped_their_model(station, home, monkeypatch, tmp_path):
    monkeypatch.setattr(models, "STARTER_CALIBRATIONS", tmp_path / "gone")
    with biostation.Station(home) as upgraded:
        assert upgraded.verify("ada", visit_of(0))


def test_an_altered_model_is_refused(station, home):
    [voice], [gait] = (list(home.glob(f"models/{trait}*/background.npz")) for trait in ("voice", "gait"))
    shutil.copy(voice, gait)
    with biostation.Station(home) as reopened, pytest.raises(biostation.VaultError, match="damaged"):
        reopened.verify("ada", visit_of(0))


def test_a_live_home_refuses_files(tmp_path):
    Vault.create(tmp_path / "live" / "vault", live=True).close()
    with biostation.Station(tmp_path / "live") as live:
        assert not live.enrol("ada", enrolment_of(0), **CHECKED).test
        with pytest.raises(biostation.InputError, match="live home"):
            live.verify("ada", visit_of(0))


def test_the_key_may_not_be_inside_the_home(home):
    with pytest.raises(biostation.InputError, match="inside"):
        biostation.Station(home, key_file=home / "vault.key")
    assert not home.exists()


def test_nothing_in_the_home_or_the_logs_is_readable(home, tmp_path, caplog):
    caplog.set_level("DEBUG", logger="biostation")
    samples = enrolment_of(0)
    with biostation.Station(home) as station:
        station.enrol("Augusta Ada King", samples, **CHECKED)
        assert station.verify("Augusta Ada King", visit_of(0))
        templates = station.home.vault.templates("Augusta Ada King")
        key = station.home.vault.key_file.read_text().split('"')[-2]
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()) + caplog.text.encode()
    arrays = [max(template.arrays.values(), key=np.size) for template in templates]
    arrays += [samples["voice"][0].waveform, samples["signature"][0].position, samples["gait"][0].acceleration_g]
    middles = [array.tobytes()[array.nbytes // 2 :][:32] for array in arrays]
    assert not [secret for secret in (b"Augusta", key.encode(), bytes.fromhex(key), *middles) if secret in stored]


def test_export_writes_the_record_and_the_templates(station, tmp_path):
    export = station.export("ada", tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(["client.json", *export.files])
    assert len(export.files) == 3
    assert export.record.history[-1].event == "exported"
    with pytest.raises(biostation.InputError, match="already in use"):
        station.export("ada", tmp_path / "out")


def test_an_exported_finger_is_an_iso_record_that_matches_it(station, tmp_path):
    station.enrol("bo", enrolment_of(1, ["fingerprint"]), **CHECKED)
    records = [tmp_path / "out" / name for name in station.export("bo", tmp_path / "out").files if name.endswith("iso")]
    own, other = (visit_of(person, traits=["fingerprint"]) for person in (1, 2))
    station.enrol("imported", {"fingerprint": records}, **CHECKED)
    assert len(records) == 2
    assert station.verify("imported", own).traits[0].evidence > 0 > station.verify("imported", other).traits[0].evidence


def test_face_and_3d_face_are_one_source(station):
    station.enrol("bo", enrolment_of(1, ["face", "face3d"]), **CHECKED)
    decision = station.verify("bo", visit_of(1, traits=["face", "face3d"]))
    assert [result.evidence > 0 for result in decision.traits] == [True, True]
    assert decision.reason == "too_little_evidence"
