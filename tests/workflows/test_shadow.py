import json
from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path

import pytest

import biostation
from biostation.calibration.site.cohorts import Cohort
from biostation.calibration.site.pool import Contribution, Pool, write_pool
from biostation.core.clock import wall_time, wall_time_from
from biostation.edge.sessions.signing import Signer
from biostation.edge.vault import Purpose, Vault
from biostation.edge.verifier.decision import Origin, Presentation
from biostation.edge.verifier.enrolment import Duplicate, EnrolmentOrder, enrolment_probes
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import Summons
from biostation.edge.verifier.shadow import vouched_visits
from biostation.edge.verifier.vault_register import VaultRegister
from biostation.edge.verifier.verification import Verification, verify
from biostation.workflows.thresholds import SiteThresholds
from tests.people import enrolment_of, visit_of
from tests.running_station import FREE_PORTS, MANAGER, running_station

TRAITS = ("gait", "fingerprint")


class Branch:
    """A live home. Synthetic samples stand in for its devices'."""

    def __init__(self, folder, config):
        Vault.create(folder / "vault", live=True).close()
        (folder / "station.toml").write_text(config)
        self.station = biostation.Station(folder)
        self.models = ModelStore(folder)
        self.register = VaultRegister(self.station.home, self.models)
        self.thresholds = SiteThresholds(self.station.home)

    def enrol(self, person, purposes=(Purpose.CALIBRATION,), *, name=None, mode="new", origin=Origin.LIVE):
        probes = [replace(probe, origin=origin) for probe in probes_to_enrol(person)]
        return self.register.prepare(
            EnrolmentOrder(name or f"client-{person}", mode, "op", probes, purposes=purposes)
        )()

    def verify(self, client, person, attempt=1, activity=None):
        summons = Summons(f"client-{client}", activity, frozenset((trait, "unit") for trait in TRAITS), at_desk=True)
        given = [live(*each) for each in visit_of(person, attempt, TRAITS).items()]
        with wall_time_from(lambda now=wall_time(): now + timedelta(minutes=attempt)):  # noqa: B008
            return verify(Verification(self.register, self.models, summons), given)

    def serve(self, people):
        for person in people:
            self.enrol(person)
            decision = self.verify(person, person)
            assert (decision.outcome, decision.reason) == ("refer", "shadow")
            self.station.vouch(decision)

    def needs(self):
        return {each.activity: each.more_people for each in self.thresholds.standings().activities}


def live(trait, sample):
    return Presentation(trait, sample, trait, Origin.LIVE, "unit")


@cache
def probes_to_enrol(person):
    given = [live(trait, each) for trait, samples in enrolment_of(person, TRAITS).items() for each in samples]
    return enrolment_probes(ModelStore(Path("no home")), given)


@pytest.fixture
def branch(tmp_path):
    return lambda name="a", config="format = 1": Branch(tmp_path / name, config)


def test_a_new_site_counts_down_the_people_it_needs_and_then_decides_by_itself(branch):
    site = branch()
    needed = site.needs()["standard"]
    site.serve(range(5))
    assert site.needs()["standard"] == needed - 5
    with pytest.raises(biostation.InputError, match=f"needs at least {needed - 5} more people"):
        site.thresholds.apply()
    site.serve(range(5, needed + 1))
    assert site.needs()["standard"] == 0 < site.needs()["high"]
    assert site.verify(0, 0, 2).reason == "shadow"
    site.thresholds.apply()
    site.enrol(40)  # in no calibration
    assert site.verify(40, 40).accepted
    assert site.verify(40, 41).reason in ("no_match", "conflict")
    assert site.verify(40, 40, 2, "high").reason == "shadow"


def test_only_consented_and_vouched_visits_count_and_only_until_withdrawal(branch):
    site = branch()
    vault = site.station.home.vault
    site.serve(range(3))
    site.enrol(3, purposes=())
    site.station.vouch(site.verify(3, 3))
    for attempt in range(2, 6):
        assert not site.verify(0, 9, attempt).counts_as_failure  # an impostor, whom staff turn away
    assert sorted(visit.client for visit in vouched_visits(vault)) == ["client-0", "client-1", "client-2"]
    vault.withdraw("client-1", "op", purposes=[Purpose.CALIBRATION])
    vault.erase("client-0")
    assert {each.people for each in site.thresholds.standings().gathered} == {1}


def test_branches_pool_their_scores_through_a_signed_file(branch, tmp_path):
    first, second, third = (branch(name, "[activities.standard]\ntarget_fmr = 0.006") for name in "abc")
    first.serve(range(9))
    second.serve(range(9, 19))
    assert first.needs()["standard"] > 0 < second.needs()["standard"]
    first.thresholds.export(file := tmp_path / "a.json")
    assert "client-" not in file.read_text()
    key = first.thresholds.standings().key_id
    with pytest.raises(biostation.InputError, match="not named"):
        second.thresholds.take_in(file, [second.thresholds.standings().key_id])
    for _ in range(2):
        second.thresholds.take_in(file, [key])
    assert {(each.sites, each.people) for each in second.thresholds.standings().gathered} == {(2, 19)}

    second.thresholds.export(pooled := tmp_path / "b.json")
    third.thresholds.take_in(pooled, [second.thresholds.standings().key_id])
    third.thresholds.apply()
    third.enrol(40)
    assert third.verify(40, 40).accepted

    envelope = json.loads(file.read_text())
    file.write_text(json.dumps(envelope | {"payload": envelope["payload"].replace("0.", "1.", 1)}))
    with pytest.raises(biostation.InputError, match="altered"):
        second.thresholds.take_in(file, [key])


def test_scores_from_another_model_of_device_make_nothing_ready(branch, tmp_path):
    site, other = branch("a"), Signer(branch("b").station.home.vault)
    site.serve([0])
    needed = site.needs()
    trials = tuple((a, b, 5.0 * (a == b) + (a * b) % 7 / 7) for a in range(25) for b in range(a, 25))
    models = [each.model_id for each in site.thresholds.standings().gathered]
    cohorts = tuple(Cohort(model_id=each, device_model="another", trials=trials) for each in models)
    contribution = Contribution(station="b", key_id=other.key_id, made_at=wall_time(), cohorts=cohorts)
    write_pool(file := tmp_path / "b.json", Pool(test=False, contributions=(contribution,)), other)
    site.thresholds.take_in(file, [other.key_id])
    assert site.needs() == needed


def test_a_live_home_refuses_a_test_homes_scores(branch, tmp_path):
    with biostation.Station(tmp_path / "test") as station:
        other = SiteThresholds(station.home)
        other.export(tmp_path / "test.json")
        with pytest.raises(biostation.InputError, match="test home"):
            branch().thresholds.take_in(tmp_path / "test.json", [other.standings().key_id])


@pytest.mark.parametrize("text", ["", "[]", "{", '{"payload": "", "signature": "", "key_id": "", "public_key": ""}'])
def test_another_file_is_refused(branch, tmp_path, text):
    (tmp_path / "file").write_text(text)
    with pytest.raises(biostation.InputError):
        branch().thresholds.take_in(tmp_path / "file", [])


def test_an_alarm_in_shadow_mode_counts_toward_no_lock_out(branch):
    site = branch()
    site.serve([0])
    assert [site.verify(0, 0).reason for _ in range(4)] == ["replay"] * 4
    assert site.station.client("client-0").standing.failures == 0


def test_a_new_enrolment_takes_the_old_templates_scores_with_it(branch):
    site = branch()
    site.serve([0])
    site.enrol(0, mode="replace")
    assert not list(vouched_visits(site.station.home.vault))


def test_a_live_home_enrols_no_simulated_person(branch):
    site = branch()
    with pytest.raises(biostation.InputError, match="simulated"):
        site.enrol(0, origin=Origin.SIMULATED)
    assert not site.station.clients()


def test_a_live_home_finds_a_duplicate_in_a_devices_logs_even_in_shadow_mode(branch):
    site = branch(config="shadow = true")
    for model_id in {probe.model_id for probe in probes_to_enrol(0)}:
        site.models.calibrate(
            site.models.starter(site.models.find(model_id)).model_copy(update={"device_model": "unit"})
        )
    site.enrol(0)
    assert site.enrol(1, origin=Origin.FILE).duplicate_check == "clear"
    with pytest.raises(Duplicate):
        site.enrol(0, name="again", origin=Origin.FILE)


def test_in_the_service_an_approval_vouches_for_the_visit():
    with running_station(config=f"shadow = true\n{FREE_PORTS}") as station:
        station.enrol("ada", calibration_consent=True)
        station.enrol("bob", person=1)
        records = [station.verify("ada"), station.verify("bob", person=1)]
        assert [(each.outcome, each.reason) for each in records] == [("refer", "shadow")] * 2
        assert [len(each.decision["traits"]) for each in records] == [2, 0]  # bob is spared the effort
        assert not list(vouched_visits(station.reception.home.vault))
        for record in records:
            station.reception.rule(record.reference, MANAGER, approve=True, note="passport")
        [visit] = vouched_visits(station.reception.home.vault)
        assert (visit.client, len(visit.scores)) == ("ada", 2)
