from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

import biostation
from biostation.core.clock import wall_time, wall_time_from
from biostation.edge.modalities.matcher import Features
from biostation.edge.vault import EnrolMode, Standing, StoredTemplate
from biostation.edge.verifier import gallery, identification
from biostation.edge.verifier.adaptation import MOST_SHIFT_NATS
from biostation.edge.verifier.decision import Origin, Presentation
from biostation.edge.verifier.enrolment import Duplicate
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.probe import Probe
from biostation.edge.verifier.register import Summons
from biostation.edge.verifier.vault_register import VaultRegister
from biostation.workflows.demo.cast import SyntheticPerson
from tests.people import enrolment_of, visit_of

CHECKED = {"id_checked": True, "consent": True}
TRAITS = ("signature", "gait", "face", "fingerprint")
NAMES = ("ada", "bob", "cy")


@pytest.fixture
def station(tmp_path):
    with biostation.Station(tmp_path / "home") as station:
        for person, name in enumerate(NAMES):
            assert station.enrol(name, enrolment_of(person, TRAITS), **CHECKED).duplicate_check == "clear"
        yield station


def afresh(person):
    """An enrolment that shares no sample with `enrolment_of`."""
    return {trait: [SyntheticPerson(person).sample(trait, n) for n in range(20, 23)] for trait in TRAITS}


def test_a_client_is_found_once_and_a_stranger_is_not(station, monkeypatch):
    monkeypatch.setattr(identification, "SHORTLIST", 1)
    found = station.identify(visit_of(1, traits=TRAITS))
    assert (found.client, found.decision.target_fmr) == ("bob", pytest.approx(1e-3 / 3))
    assert station.client("bob").history[-1].event == "decision"
    assert station.identify(visit_of(2, traits=("signature", "gait", "fingerprint"))).client == "cy"
    for samples in (visit_of(1, traits=TRAITS), visit_of(7, traits=TRAITS)):  # a replay, then a stranger
        missed = station.identify(samples)
        assert (bool(missed), missed.finding, missed.matches, missed.decision) == (False, "nobody", (), None)
    assert all(station.client(name).standing.failures == 0 for name in NAMES)


def test_an_erased_client_is_found_no_more(station):
    assert station.identify(visit_of(0, traits=TRAITS))
    station.erase("ada")
    assert station.identify(visit_of(0, 2, TRAITS)).finding == "nobody"


def test_evidence_that_verifies_one_client_does_not_pick_them_from_many(station, monkeypatch):
    two = ("gait", "face")
    monkeypatch.setattr(gallery.Gallery, "__len__", lambda _: 100_000)
    assert station.identify(visit_of(0, traits=two)).finding == "too_little_evidence"
    assert station.verify("ada", visit_of(0, traits=two))


def test_a_search_that_could_not_meet_everyone_identifies_nobody(station, monkeypatch):
    monkeypatch.setattr(identification, "SHORTLIST", 1)
    monkeypatch.setattr(gallery, "MOST_SCANNED", 2)
    assert station.identify(visit_of(0, traits=("signature", "gait", "fingerprint"))).finding == "too_little_evidence"


def test_one_person_is_not_enrolled_twice_unless_the_operator_insists(station):
    with pytest.raises(Duplicate) as refusal:
        station.enrol("eve", afresh(1), **CHECKED)
    assert "bob" not in str(refusal.value)
    assert len(station.clients()) == 3
    station.enrol("bob", afresh(1), mode="replace", **CHECKED)
    assert station.enrol("eve", enrolment_of(1, TRAITS), distinct=True, **CHECKED).duplicate_check == "overruled"
    found = station.identify(visit_of(1, traits=TRAITS))
    assert (bool(found), found.finding, sorted(found.matches)) == (False, "several", ["bob", "eve"])


def test_a_client_who_is_locked_out_does_not_pass_for_their_twin(station):
    def at_the_desk(attempt):
        summons = Summons("", None, frozenset((trait, "file") for trait in TRAITS), at_desk=True)
        given = [Presentation(trait, sample, trait) for trait, sample in visit_of(1, attempt, TRAITS).items()]
        return VaultRegister(station.home, ModelStore(station.home.folder)).search.identify(summons, given)

    station.home.vault.set_standing("bob", Standing(failures=99))
    assert at_the_desk(1).finding == "nobody"
    station.enrol("twin", afresh(1), distinct=True, **CHECKED)
    assert at_the_desk(2).finding == "several"


def test_a_replay_does_not_pass_for_a_twin(station):
    assert station.verify("bob", visit_of(1, traits=TRAITS))
    station.enrol("twin", afresh(1), distinct=True, **CHECKED)
    assert station.identify(visit_of(1, traits=TRAITS)).finding == "several"


def test_a_poor_enrolment_lowers_the_quality_of_every_score(station):
    vault = station.home.vault
    held = [replace(each, quality=0.25) for each in vault.templates("ada")]
    vault.enrol("ada", held, mode=EnrolMode.REPLACE, operator="op", digests=())
    assert {each.quality for each in station.verify("ada", visit_of(0, traits=TRAITS)).traits} == {0.5}


def test_the_gallery_follows_the_vault(station):
    vault, models = station.home.vault, ModelStore(station.home.folder)
    face = next(each for each in vault.templates("ada") if each.trait == "face")
    embeddings = np.random.default_rng(0).normal(size=(80, *face.arrays["embedding"].shape)).astype(np.float32)
    searched = gallery.Gallery(vault, models)

    def nearest(row):
        features = Features({"embedding": embeddings[row]}, 1.0)
        return searched.shortlist([Probe("face", "", Origin.FILE, "file", face.model_id, features, ())], 1)

    assert nearest(70)[0] in NAMES
    with vault.transaction():
        for row, embedding in enumerate(embeddings):
            template = StoredTemplate("face", face.model_id, "file", {"embedding": embedding})
            vault.enrol(f"c{row}", [template], mode=EnrolMode.NEW, operator="op", digests=())
    assert nearest(70) == ["c70"]
    vault.erase("c70")
    assert (nearest(70) != ["c70"], nearest(71), len(searched)) == (True, ["c71"], 82)


def adapted(station, name="ada"):
    return sorted(each.trait for each in station.client(name).templates if each.adapted)


def days_on(days):
    then = wall_time() + timedelta(days=days)
    return wall_time_from(lambda: then)


def test_only_a_strong_acceptance_adapts_a_template_and_at_most_monthly(station):
    assert station.verify("ada", visit_of(0, 1, TRAITS))
    assert not adapted(station)
    with days_on(40):
        assert station.verify("ada", visit_of(0, 2, ("gait", "face")))
        assert not station.verify("ada", visit_of(5, 2, TRAITS))
        assert not adapted(station)
        assert station.verify("ada", visit_of(0, 3, TRAITS))
        assert adapted(station) == ["face", "fingerprint", "gait"]
        held = station.client("ada").templates
        assert station.verify("ada", visit_of(0, 4, TRAITS))
        assert station.client("ada").templates == held
    assert station.home.vault.revert("ada", "op") == 3
    assert not adapted(station)


def test_a_trait_that_speaks_against_the_client_is_never_taken_in(station):
    with days_on(40):
        station.verify("ada", visit_of(0, 1, TRAITS) | visit_of(5, 1, ("face",)))
    assert "face" not in adapted(station)


def test_even_an_impostors_own_template_moves_their_evidence_only_a_little(station):
    def evidence(attempt):
        return station.verify("ada", visit_of(1, attempt, ("face",))).traits[0]

    before = evidence(1)
    station.home.vault.adapt("ada", next(t for t in station.home.vault.templates("bob") if t.trait == "face"), "test")
    after = evidence(2)
    slope = ModelStore(station.home.folder).calibrations(before.model_id, "file", live=False)[0].slope
    assert after.score > before.score
    assert slope * (after.score - before.score) < MOST_SHIFT_NATS + 1  # the two samples differ a little too
    assert after.evidence < 0
