"""The link down, and each part of the centre killed."""

from contextlib import ExitStack

import pytest

from benchmarks.central.clientele import Clientele
from benchmarks.central.faults import deliver_records, kill_in_turn
from benchmarks.central.load import load, reckon
from biostation.central.link.line import Line
from biostation.central.messages import Conclude, Deliver
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import CentreUnreachable
from tests.people import USUAL_TRAITS, visit_of

CLIENTS = 20


def losing_replies_to(kind):
    call = Line.call

    def lose(line, request):
        answer = call(line, request)
        if isinstance(request, kind):
            raise CentreUnreachable("The centre gave no answer", "Try again.")
        return answer

    return lose


def test_with_the_link_down_the_client_is_referred_and_the_centre_hears_of_it_once(station, client, monkeypatch):
    link = station.keeper(client)
    with monkeypatch.context() as patch:
        patch.setattr(Line, "connected", False)
        decision = station.verify(client, visit_of(1))
    assert (decision.outcome, decision.reason, decision.station_at_fault) == ("refer", "centre_unreachable", True)
    assert "link to the centre" in decision.explanation
    with monkeypatch.context() as patch, pytest.raises(CentreUnreachable):
        patch.setattr(Line, "call", losing_replies_to(Deliver))
        link.backlog.deliver(link.line)
    assert len(link.backlog) == 1
    link.backlog.deliver(link.line)
    assert len(link.backlog) == 0
    [recorded] = [entry.details for entry in station.client(client).history if entry.event == "decision"]
    assert (recorded["reason"], recorded["station"]) == ("centre_unreachable", link.credential.station)


def test_an_acceptance_that_is_lost_on_the_way_is_a_referral_and_is_marked_so(station, client, monkeypatch):
    monkeypatch.setattr(Line, "call", losing_replies_to(Conclude))
    assert station.verify(client, visit_of(1)).reason == "centre_unreachable"
    deliver_records([station.keeper(client)])
    assert [entry.event for entry in station.client(client).history][-2:] == ["decision", "decision not received"]


def test_every_request_has_one_outcome_whatever_is_killed(deployment, rabbit_server, mongo_server):
    vault, clientele = deployment.centre.home.vault, Clientele(ModelStore(deployment.home), USUAL_TRAITS)
    clientele.enrol(vault, CLIENTS)
    with ExitStack() as links:
        stations = [links.enter_context(deployment.linked(f"loaded-{number}")) for number in range(4)]
        with load(stations, clientele, CLIENTS, per_s=8) as visits:
            kill_in_turn(deployment, [rabbit_server, mongo_server], visits, between=8)
        deliver_records(stations)
    reckoning = reckon(vault, visits)
    assert (reckoning.miscounted_clients, reckoning.wrong_acceptances) == (0, 0)
    assert any(visit.decision.accepted for visit in visits[-8:])
    assert vault.verify_audit()
