import json
from datetime import timedelta

import pytest

import biostation
from biostation.core.clock import wall_time, wall_time_from
from biostation.edge.vault import Purpose, Vault
from biostation.edge.verifier.decision import Origin, Presentation
from biostation.edge.verifier.enrolment import EnrolmentOrder, enrolment_probes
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

    def __init__(self, folder):
        Vault.create(folder / "vault", live=True).close()
        self.station = biostation.Station(folder)
        self.models = ModelStore(folder)
        self.register = VaultRegister(self.station.home, self.models)
        self.thresholds = SiteThresholds(self.station.home)

    def enrol(self, person, traits=TRAITS, purposes=(Purpose.CALIBRATION,)):
        given = [live(trait, each) for trait, samples in enrolment_of(person, traits).items() for each in samples]
        probes = enrolment_probes(self.models, given)
        self.register.prepare(EnrolmentOrder(f"client-{person}", "new", "op", probes, purposes=purposes))()

    def verify(self, client, person, attempt=1, activity=None, traits=TRAITS):
        summons = Summons(f"client-{client}", activity, frozenset((trait, "unit") for trait in traits), at_desk=True)
        given = [live(*each) for each in visit_of(person, attempt, traits).items()]
        with wall_time_from(lambda now=wall_time(): now + timedelta(minutes=attempt)):  # noqa: B008
            return verify(Verification(self.register, self.models, summons), given)

    def serve(self, people, traits=TRAITS):
        for person in people:
            self.enrol(person, traits)
            decision = self.verify(person, person, traits=traits)
            assert (decision.outcome, decision.reason) == ("refer", "shadow")
            self.station.vouch(decision)

    def needs(self):
        return {each.activity: each.more_people for each in self.thresholds.standings().activities}


def live(trait, sample):
    return Presentation(trait, sample, trait, Origin.LIVE, "unit")


@pytest.fixture
def branch(tmp_path):
    return lambda name="a": Branch(tmp_path / name)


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
    first, second, third = branch("a"), branch("b"), branch("c")
    first.serve(range(14))
    second.serve(range(14, 29))
    assert first.needs()["standard"] > 0 < second.needs()["standard"]
    first.thresholds.export(file := tmp_path / "a.json")
    assert "client-" not in file.read_text()
    key = first.thresholds.standings().key_id
    with pytest.raises(biostation.InputError, match="not named"):
        second.thresholds.take_in(file, [second.thresholds.standings().key_id])
    for _ in range(2):
        second.thresholds.take_in(file, [key])
    assert {(each.sites, each.people) for each in second.thresholds.standings().gathered} == {(2, 29)}

    second.thresholds.export(pooled := tmp_path / "b.json")
    third.thresholds.take_in(pooled, [second.thresholds.standings().key_id])
    third.thresholds.apply()
    third.enrol(40)
    assert third.verify(40, 40).accepted

    envelope = json.loads(file.read_text())
    file.write_text(json.dumps(envelope | {"payload": envelope["payload"].replace("0.", "1.", 1)}))
    with pytest.raises(biostation.InputError, match="altered"):
        second.thresholds.take_in(file, [key])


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


def test_a_sites_signature_threshold_still_holds_against_skilled_forgers(branch):
    site, traits = branch(), ("signature", "gait")
    site.serve(range(22), traits)
    site.thresholds.apply()
    [model_id] = [each.model_id for each in site.thresholds.standings().gathered if "signature" in each.model_id]
    [applied] = site.models.calibrations(model_id, "unit", live=True)
    forged = site.models.starter(site.models.load(model_id))
    assert applied.lowest_fmr >= forged.lowest_fmr
    assert (applied.tail_scores >= forged.impostor_score(applied.tail_shares)).all()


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
