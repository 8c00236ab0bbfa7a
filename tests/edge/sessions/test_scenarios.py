"""What a session asks for, and how it decides."""

import numpy as np
import pytest

from biostation.core.settings.fusion import FusionSettings
from biostation.edge.fusion.evidence import Panel, Witness
from biostation.edge.verifier.register import LOOKS
from biostation.edge.verifier.scoring import Scorer
from biostation.simulators.people.face import face
from tests.gaussian_scores import gaussian_calibration
from tests.running_station import FREE_PORTS, MANAGER, running_station, wait_for

HESITANT = 3


def statuses(record):
    return {result["trait"]: result["status"] for result in record.decision["traits"]}


def unplug(station, *devices):
    for device in devices:
        station.rig.inject(device, "unplug")
    wait_for(lambda: all(station.rig.health()[device].state != "ready" for device in devices))


def test_it_finishes_early_and_asks_more_of_a_critical_activity(station, client):
    usual, critical = station.verify(client), station.verify(client, activity="critical")
    assert (usual.outcome, usual.signed.result.traits) == ("accept", ("fingerprint", "vein"))
    assert (critical.outcome, len(critical.signed.result.traits)) == ("accept", 3)
    assert usual.decision["target_fmr"] == pytest.approx(1e-3 / LOOKS)


def test_the_looks_of_a_session_together_stay_within_the_target():
    witnesses = tuple(Witness(str(n), gaussian_calibration(2.5, seed=n)) for n in range(LOOKS + 1))
    scores, target = np.random.default_rng(1).normal(size=(len(witnesses), 1_000_000)), 1e-3

    def accepted_at_any_look(each_look):
        panels = {heard: Panel(witnesses[:heard], FusionSettings()) for heard in range(2, 2 + LOOKS)}
        passed = [p.fuse(scores[:n]) > p.weigh([0] * n, [1] * n, each_look).threshold for n, p in panels.items()]
        return np.any(passed, axis=0).mean()

    assert accepted_at_any_look(target / LOOKS) <= target < accepted_at_any_look(target)


def test_a_poor_sample_is_asked_for_again_with_a_hint(station, client):
    hints = []
    station.reception.subscribe(lambda _: hints.extend(s.hint for s in station.reception.state().steps if s.hint))
    assert station.verify(client, HESITANT).outcome == "accept"
    assert hints


def test_another_trait_stands_in_for_an_unplugged_one(station, client):
    unplug(station, "palmsecure")
    record = station.verify(client)
    assert (record.outcome, statuses(record)["vein"], len(record.signed.result.traits)) == ("accept", "device_fault", 2)


def test_unplugging_never_lowers_the_bar(station, client):
    unplug(station, "palmsecure", "r503")
    record = station.verify(client, activity="critical")
    assert (record.outcome, record.reason) == ("refer", "too_little_evidence")
    assert station.reception.home.vault.standing(client).failures == 0


def test_a_trait_that_is_switched_off_is_not_asked_for(station, client):
    station.reception.configure("vein", MANAGER, enabled=False)
    try:
        assert "vein" not in station.verify(client).signed.result.traits
    finally:
        station.reception.configure("vein", MANAGER, enabled=True)


def test_after_a_failure_it_takes_one_trait_more(station, client):
    assert station.verify(client, person=1).outcome == "refer"
    assert [len(station.verify(client).signed.result.traits) for _ in range(2)] == [3, 2]


def test_the_extra_trait_after_a_failure_is_not_waived_for_a_device_that_cannot_be_used(station, client, monkeypatch):
    station.verify(client, person=1)
    calibrations = Scorer.calibrations

    def only_two(self, model_id, device_model):
        return calibrations(self, model_id, device_model) if model_id.startswith(("vein", "fingerprint")) else []

    monkeypatch.setattr(Scorer, "calibrations", only_two)
    assert station.verify(client).reason == "too_little_evidence"


def test_repeated_failures_lock_the_client_out_until_the_assistant_approves(station, client):
    assert {station.verify(client, person=1).outcome for _ in range(3)} == {"refer"}
    locked = station.verify(client)
    assert (locked.outcome, locked.reason, locked.signed.result.traits) == ("refer", "locked_out", ())
    assert station.reception.enrolment_status(client, MANAGER).locked_out
    station.reception.rule(locked.reference, MANAGER, approve=True, note="Passport seen")
    assert station.verify(client).outcome == "accept"


def test_walking_away_from_a_bad_start_still_counts(station, client, dawdling):
    dawdler = dawdling(station)
    dawdler.prompt_answers = 1
    station.visitors.current = station.visitors.choices[1]
    reference = station.start(client)
    wait_for(dawdler.waiting.is_set)
    assert station.reception.cancel(reference, MANAGER).outcome == "abandoned"
    assert station.reception.home.vault.standing(client).failures == 1


def test_a_sleeping_pen_is_asked_to_be_woken(station):
    station.enrol("sleepy", traits=("signature", "gait"))
    unplug(station, "neo-pen")
    wait_for(lambda: station.rig.health()["neo-pen"].state == "asleep")
    reference = station.start("sleepy")
    wait_for(lambda: any(step.state == "wake" for step in station.reception.state().steps))
    station.rig.restore("neo-pen")
    assert station.outcome(reference).outcome == "accept"


class TestWithCameras:
    @pytest.fixture(scope="class")
    @classmethod
    def shared_station(cls):
        pytest.importorskip("pyrealsense2")
        with running_station(["colour-camera", "realsense", "r503"]) as station:
            yield station

    def test_traits_that_do_not_clash_are_asked_for_at_once(self, station, client, dawdling):
        dawdler = dawdling(station)
        reference = station.start(client)
        wait_for(lambda: [step.state for step in station.reception.state().steps] == ["asked"] * 3)
        dawdler.go_on()
        assert station.outcome(reference).outcome == "accept"

    def test_a_face_does_not_count_without_its_depth_check(self, station, client):
        unplug(station, "realsense")
        assert station.verify(client).reason == "too_little_evidence"


@pytest.mark.parametrize("reason", ["face_changed", "device_fault"])
def test_a_change_of_face_or_the_loss_of_the_camera_abandons_the_session(dawdling, reason):
    with running_station(["colour-camera", "r503", "palmsecure"], FREE_PORTS, speed=3) as station:
        station.enrol("ada", traits=("fingerprint", "vein"))
        dawdler = dawdling(station)
        reference = station.start("ada")
        wait_for(dawdler.waiting.is_set)
        if reason == "device_fault":
            station.rig.inject("colour-camera", "unplug")
        else:
            for attempt, person in enumerate([0, 0, 1, 1] * 10):
                station.rig.present("colour-camera", face(person, attempt))
        record = station.outcome(reference)
    assert (record.outcome, record.reason) == ("abandoned", reason)
