"""Stations and a centre, over the real servers."""

from dataclasses import replace
from datetime import timedelta

import pytest

from biostation.central.link import backlog
from biostation.central.link.heartbeat import Pulse
from biostation.central.messages import Conclude, Look, Report
from biostation.core.clock import wall_time
from biostation.core.errors import InputError, VaultError
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.gait.harmonics import HarmonicsMatcher
from biostation.edge.vault import UnknownClient
from biostation.edge.verifier.decision import FILE_DEVICE, Origin, Presentation, Status, TraitResult
from biostation.edge.verifier.enrolment import enrolment_probes
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import Summons
from biostation.edge.verifier.trial import MOST_REMOTE_DECISIONS_A_DAY
from tests.people import USUAL_TRAITS, enrolment_of, visit_of

SENSORS = frozenset((trait, FILE_DEVICE) for trait in USUAL_TRAITS)


def probes_of(station, person, attempt=1):
    given = [Presentation(trait, sample, trait) for trait, sample in visit_of(person, attempt).items()]
    return enrolment_probes(ModelStore(station.home.folder), given)


def begin(station, client, **more):
    return station.keeper(client).begin(Summons(client, None, SENSORS, at_desk=True, **more))


def events(deployment, client, name):
    return [entry.details for entry in deployment.centre.home.vault.client(client).history if entry.event == name]


def test_enrol_at_one_station_verify_at_another_erase_and_both_refuse(station, client, new_station):
    other = new_station()
    assert other.verify(client, visit_of(1)).accepted
    assert other.verify(client, visit_of(2)).outcome == "refer"
    assert station.verify(client, visit_of(1)).reason == "replay"
    assert station.clients() == other.clients() == []
    other.erase(client)
    for each in (station, other):
        with pytest.raises(UnknownClient):
            each.verify(client, visit_of(1, attempt=2))


def test_a_station_gets_only_so_many_of_a_clients_scores_a_day_however_it_unlocks(station, client):
    probes, scored = probes_of(station, 2), []
    for attempt in range(MOST_REMOTE_DECISIONS_A_DAY + 2):
        station.unlock(client)
        fresh = [replace(probe, digests=(bytes([attempt, number]),)) for number, probe in enumerate(probes)]
        scored.append(any(each.score is not None for each in begin(station, client).conclude(fresh).traits))
    assert scored == [True] * MOST_REMOTE_DECISIONS_A_DAY + [False] * 2


def test_failures_and_history_count_across_branches(deployment, client, new_station):
    branches = [new_station() for _ in range(3)]
    for attempt, branch in enumerate(branches, 1):
        assert not begin(branch, client).conclude(probes_of(branch, 2, attempt))
    locked = begin(branches[0], client).conclude(probes_of(branches[0], 1))
    assert (locked.reason, locked.traits) == ("locked_out", ())
    branches[1].unlock(client)
    assert begin(branches[2], client).conclude(probes_of(branches[2], 1))
    history = [entry.details for entry in branches[0].client(client).history if entry.event == "decision"]
    assert [entry["station"] for entry in history] == [branches[n].home.folder.name for n in (0, 1, 2, 0, 2)]


def test_a_look_is_recorded_and_charged_and_cannot_be_taken_twice(deployment, station, client):
    centre, trial = station.keeper(client), begin(station, client, adaptive=True)
    first_ticket = trial._ticket
    glance = trial.look(probes_of(station, 2)[:2])
    assert station.client(client).standing.failures == 1
    assert centre.line.call(Look(first_ticket, probes_of(station, 1))).glance == glance
    with pytest.raises(InputError, match="more than once"):
        trial.look(probes_of(station, 1)[:1])
    assert len(events(deployment, client, "look")) == 1
    assert not trial.conclude([])
    assert station.client(client).standing.failures == 1


def test_a_conclusion_that_is_sent_again_is_decided_once(deployment, station, client):
    request = Conclude(begin(station, client)._ticket, probes_of(station, 1), [])
    first, second = (station.keeper(client).line.call(request) for _ in range(2))
    assert first.accepted
    assert first == second
    assert len(events(deployment, client, "decision")) == 1


def test_a_station_cannot_bring_its_own_scores(station, client):
    claimed = TraitResult("voice", Status.SCORED, Origin.FILE, score=99.0, quality=1.0)
    with pytest.raises(InputError, match="score instead of features"):
        begin(station, client).conclude([claimed])


def test_features_of_another_model_are_never_scored(station, client):
    signature, voice, gait = probes_of(station, 1)
    decision = begin(station, client).conclude([signature, voice, replace(gait, model_id=f"{gait.model_id}0")])
    [result] = [result for result in decision.traits if result.trait == "gait"]
    assert (result.status, result.score) == ("other_model", None)


def test_a_station_of_another_release_is_told_so(client, new_station, monkeypatch):
    monkeypatch.setattr(HarmonicsMatcher, "version", HarmonicsMatcher.version + 1)
    other = new_station()
    [gait] = other.verify(client, visit_of(1, traits=["gait"])).traits
    assert (gait.status, gait.score) == ("other_model", None)
    with pytest.raises(InputError, match="which the centre does not have"):
        other.enrol("someone new", enrolment_of(3, ["gait"]), id_checked=True, consent=True, distinct=True)
    pulse = Pulse(other.keeper(client))
    pulse.beat(Report("0", "ok", models=(HarmonicsMatcher.shipped().model_id,)))
    assert "is not the centre's" in pulse.other_models[-1]


def test_every_trait_crosses_the_link(station):
    traits = sorted(TRAITS.names())
    station.enrol("of every trait", enrolment_of(3, traits), id_checked=True, consent=True, distinct=True)
    decision = station.verify("of every trait", visit_of(3, traits=traits))
    assert decision.accepted
    assert [result.trait for result in decision.traits if result.status == "scored"] == traits


def test_a_client_has_their_rights_at_any_station_but_their_templates_stay(client, new_station, tmp_path):
    other = new_station()
    other.keeper(client).give_consent(client, ["calibration"], "anna")
    other.keeper(client).withdraw(client, "anna", traits=["voice"])
    record = other.export(client).record
    assert (record.traits, record.purposes) == (["gait", "signature"], ["calibration"])
    assert record.withdrawals[0].operator == f"anna at {other.home.folder.name}"
    with pytest.raises(InputError, match="never leave"):
        other.export(client, tmp_path / "export")


def test_a_late_record_of_an_erased_client_is_not_inherited_by_a_namesake(deployment, station, client, monkeypatch):
    link = station.keeper(client)
    with monkeypatch.context() as patch:  # from before this client was enrolled
        patch.setattr(backlog, "now", lambda: (wall_time() - timedelta(hours=1)).isoformat(timespec="seconds"))
        link.note("verify session", client, {"reference": "the earlier one's"})
    link.note("verify session", client, {"reference": "their own"})
    link.backlog.deliver(link.line)
    assert [each["reference"] for each in events(deployment, client, "station: verify session")] == ["their own"]


def test_a_record_that_the_centre_refuses_does_not_keep_erasures_from_a_station(station, client, new_station):
    other = new_station()
    link, sessions = other.keeper(client), other.home.vault.shelf("sessions")
    sessions.put("1", {"client": client}, client=client, residue={"client": None})
    link.note("verify session", client, {})
    link.backlog.deliver(link.line)
    link.note("too long", None, {"text": "x" * (2 << 20)})
    station.erase(client)
    with pytest.raises(InputError, match="too long"):
        Pulse(link).beat(Report("0", "ok"))
    assert sessions.get("1") == {"client": None}


def test_a_conclusion_that_fails_at_the_centre_still_gets_its_outcome(deployment, station, client):
    trial, link = begin(station, client), station.keeper(client)
    trial._ticket = trial._ticket[:-1]
    with pytest.raises(VaultError):
        trial.conclude(probes_of(station, 1))
    link.backlog.deliver(link.line)
    assert [each["outcome"] for each in events(deployment, client, "decision")] == ["refer"]


def test_an_erasure_reaches_the_records_of_other_stations(station, client, new_station):
    other = new_station()
    sessions, pulse = other.home.vault.shelf("sessions"), Pulse(other.keeper(client))
    sessions.put("1", {"client": client}, client=client, residue={"client": None})
    other.keeper(client).note("verify session", client, {})
    pulse.beat(Report("0", "ok"))
    assert sessions.get("1") == {"client": client}
    station.erase(client)
    pulse.beat(Report("0", "ok"))
    assert sessions.get("1") == {"client": None}
