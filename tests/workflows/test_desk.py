"""Enrolment and verification through simulators and drivers."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import biostation
from biostation.core.samples import UnitAnswer
from biostation.edge.modalities.gaze.challenge import DotChallenge
from biostation.edge.vault import Vault
from biostation.edge.verifier.decision import Origin
from biostation.simulators.people.face3d import flat_picture
from biostation.simulators.people.gaze import gaze
from biostation.workflows.demo.cast import SyntheticPerson
from biostation.workflows.simulated_desk import SimulatedDesk
from biostation.workflows.throwaway import throwaway_station

CHECKED = {"id_checked": True, "consent": True}
UNIT_RATES = "[vein_unit]\nfmr = 0.001\nfnmr = 0.02"


def visitor(desk, person, first=0, **instead):
    """Gives this person's samples from number `first` on, but for the traits that are named."""

    def give(request):
        if request.trait in instead:
            return instead[request.trait](request)
        if request.device == "xg-vein":
            return UnitAnswer("", slot=100 + person, matched=True)
        return SyntheticPerson(person).sample(request.trait, first + request.number, request.challenge)

    return desk.person(give)


def statuses(decision):
    return {result.trait: result.status for result in decision.traits}


def standing(_):
    walk = SyntheticPerson(0).sample("gait", 0)
    return replace(walk, acceleration_g=np.tile([1.0, 0, 0], (len(walk.time_s), 1)))


@pytest.fixture
def desk():
    with SimulatedDesk(["neo-pen", "mr100", "xg-vein"]) as desk:
        yield desk


@pytest.fixture
def station(desk):
    with throwaway_station(desk, UNIT_RATES) as station:
        station.enrol("ada", attendant=visitor(desk, 0), **CHECKED)
        yield station


def test_a_poor_enrolment_sample_is_asked_for_again_with_its_hint(station, desk):
    requests = []

    def walk(request):
        requests.append(request)
        return standing(request) if len(requests) == 1 else SyntheticPerson(1).sample("gait", request.number)

    station.enrol("bo", traits=["gait"], attendant=visitor(desk, 1, gait=walk), **CHECKED)
    assert [(request.number, bool(request.hint)) for request in requests] == [(1, False), (1, True), (2, False)]


def test_a_poor_sample_at_verification_is_a_retry(station, desk):
    decision = station.verify("ada", traits=["signature", "gait"], attendant=visitor(desk, 0, 10, gait=standing))
    assert (decision.outcome, statuses(decision)["gait"]) == ("retry", "unusable")


def test_the_other_traits_decide_when_a_device_is_unplugged(station, desk):
    desk.simulators["mr100"].unplug()
    decision = station.verify("ada", attendant=visitor(desk, 0, 10))
    assert (decision.outcome, statuses(decision)["gait"]) == ("accept", "device_fault")


def test_the_unit_is_asked_for_the_claimed_clients_slot_only(station, desk):
    station.enrol("bo", traits=["vein"], attendant=visitor(desk, 1), **CHECKED)
    scores = [station.verify("ada", traits=["vein"], attendant=visitor(desk, who)).traits[0].score for who in (0, 1)]
    assert scores == [1, 0]


def test_the_unit_gives_no_evidence_without_configured_error_rates(desk):
    with throwaway_station(desk, "format = 1") as station:
        station.enrol("ada", traits=["gait", "vein"], attendant=visitor(desk, 0), **CHECKED)
        decision = station.verify("ada", attendant=visitor(desk, 0, 10))
    assert (decision.reason, statuses(decision)["vein"]) == ("too_little_evidence", "not_calibrated")


def test_erasure_and_replacement_delete_the_slot(station, desk):
    unit = desk.simulators["xg-vein"]
    assert unit.slots == {1: 100}
    station.enrol("ada", traits=["vein"], mode="replace", attendant=visitor(desk, 1), **CHECKED)
    assert unit.slots == {2: 101}
    station.erase("ada")
    assert unit.slots == {}


def test_erasure_waits_for_an_unplugged_unit(station, desk):
    unit = desk.simulators["xg-vein"]
    unit.unplug()
    station.erase("ada")
    assert (unit.slots, len(station.home.vault.slots_to_delete())) == ({1: 100}, 1)
    with unit:
        desk.drivers["xg-vein"] = biostation.drivers.make_driver("xg-vein", unit.settings)
        station.enrol("bo", traits=["vein"], attendant=visitor(desk, 1), **CHECKED)
        assert (unit.slots, station.home.vault.slots_to_delete()) == ({1: 101}, [])


def test_a_failed_enrolment_leaves_no_finger_in_the_unit():
    with SimulatedDesk(["xg-vein", "mr100"]) as desk, throwaway_station(desk, UNIT_RATES) as station:
        with pytest.raises(biostation.TryAgain):
            station.enrol("ada", attendant=visitor(desk, 0, gait=standing), **CHECKED)
        assert (desk.simulators["xg-vein"].slots, station.clients()) == ({}, [])


def test_eyes_that_answer_another_challenge_are_referred(monkeypatch):
    with SimulatedDesk(["gazepoint", "mr100"]) as desk, throwaway_station(desk, "format = 1") as station:
        monkeypatch.setattr(desk, "challenge", lambda trait: trait.challenge and DotChallenge.random(seed=1))
        station.enrol("ada", attendant=visitor(desk, 0), **CHECKED)
        recorded = gaze(0, 20, DotChallenge.random(seed=2).position_at)
        assert statuses(station.verify("ada", attendant=visitor(desk, 0, 10)))["gaze"] == "scored"
        assert (
            station.verify("ada", attendant=visitor(desk, 0, 20, gaze=lambda _: recorded)).reason == "spoof_suspected"
        )


def test_a_picture_held_to_the_depth_camera_is_referred():
    pytest.importorskip("pyrealsense2")
    with SimulatedDesk(["realsense", "neo-pen", "mr100"]) as desk, throwaway_station(desk, "format = 1") as station:
        station.enrol("ada", attendant=visitor(desk, 0), **CHECKED)
        decision = station.verify("ada", attendant=visitor(desk, 0, 10, face3d=lambda _: flat_picture(0)))
    assert decision.reason == "spoof_suspected"


def test_at_a_desk_with_a_depth_camera_a_face_does_not_count_alone():
    pytest.importorskip("pyrealsense2")
    with SimulatedDesk(["realsense", "colour-camera", "mr100"]) as desk, throwaway_station(desk, "#") as station:
        station.enrol("ada", attendant=visitor(desk, 0), **CHECKED)
        decision = station.verify("ada", traits=["face", "gait"], attendant=visitor(desk, 0, 10))
    assert (decision.reason, statuses(decision)["face"]) == ("too_little_evidence", "set_aside")


def test_a_live_home_takes_no_simulator_and_no_starter_calibration(desk, tmp_path, monkeypatch):
    Vault.create(tmp_path / "live" / "vault", live=True).close()
    with biostation.Station(tmp_path / "live") as live:
        live.desk = desk
        enrol = partial(live.enrol, "ada", traits=["signature", "gait"], attendant=visitor(desk, 0), **CHECKED)
        with pytest.raises(biostation.InputError, match="live home"):
            enrol()
        with monkeypatch.context() as real:
            real.setattr(desk, "origin_of", lambda _: Origin.LIVE)
            enrol()
        with pytest.raises(biostation.InputError, match="live home"):
            live.verify("ada", attendant=visitor(desk, 0, 10))
        monkeypatch.setattr(desk, "origin_of", lambda _: Origin.LIVE)
        decision = live.verify("ada", attendant=visitor(desk, 0, 10))
    assert (decision.outcome, decision.test, set(statuses(decision).values())) == ("refer", False, {"not_calibrated"})
