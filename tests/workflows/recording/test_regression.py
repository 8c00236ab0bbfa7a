import math

import numpy as np
import pytest

from biostation.core.errors import InputError, TryAgain
from biostation.drivers import DRIVERS
from biostation.drivers.corrections.record import SensorCalibration
from biostation.drivers.corrections.series import ImuCorrection, Triad
from biostation.drivers.corrections.stored import CorrectionChain
from biostation.drivers.mr100.rows import RowLayout
from biostation.edge.modalities import TRAITS
from biostation.simulators.recordings import Recording
from biostation.simulators.recordings.trimming import trim
from biostation.workflows.demo.cast import SyntheticPerson
from biostation.workflows.demo.play import CONFIG
from biostation.workflows.demo.visitors import Visitor
from biostation.workflows.recording.regression import replay_all
from biostation.workflows.recording.sessions import SessionRecorder
from biostation.workflows.simulated_desk import SimulatedDesk
from biostation.workflows.throwaway import throwaway_station

ONE_TRAIT = f"{CONFIG}\n[activities.standard]\ntarget_fmr = 0.01\nsources = 1\n"


def enrol(recorder, desk):
    recorder.enrol("anna", id_checked=True, consent=True, attendant=desk.person(Visitor(SyntheticPerson(0), first=0)))


def verify(recorder, desk, person):
    return recorder.verify("anna", attendant=desk.person(Visitor(SyntheticPerson(person), first=-1)))


def record_visits(path, name, prepare=lambda desk: None):
    """An enrolment, the client and an impostor."""
    with SimulatedDesk([name]) as desk, throwaway_station(desk, ONE_TRAIT) as station:
        prepare(desk)
        with SessionRecorder(station, path) as recorder:
            enrol(recorder, desk)
            return [verify(recorder, desk, person) for person in (0, 1)]


@pytest.fixture
def walks(tmp_path):
    record_visits(tmp_path / "walks.mcap", "mr100")
    return tmp_path / "walks.mcap"


@pytest.mark.parametrize("name", DRIVERS.names())
def test_a_replay_gives_the_very_scores_and_decisions(name, tmp_path):
    if name == "realsense":
        pytest.importorskip("pyrealsense2")
    client, impostor = record_visits(tmp_path / "a.mcap", name)
    assert client.traits[0].score > impostor.traits[0].score

    found = replay_all([tmp_path], tolerance=1e-6)  # a float32 sum's last bit may differ; the samples' digests may not
    assert (found.sessions, found.changes) == (3, [])


def test_a_change_in_a_driver_is_listed_with_the_scores_that_it_moves(walks, monkeypatch):
    to_g = RowLayout.to_g
    monkeypatch.setattr(RowLayout, "to_g", lambda layout, counts: to_g(layout, counts).round(1))
    changed = {(change.subject, change.what) for change in replay_all([walks]).changes}
    assert {("mr100", "digest of acceleration_g"), ("session 2 (verify anna)", "gait score")} <= changed
    assert ("mr100", "readings") not in changed


def test_a_changed_decision_is_listed(walks, monkeypatch):
    for matcher in TRAITS["gait"].matchers:
        monkeypatch.setattr(matcher, "compare", lambda _, templates, features: [math.nan] * len(templates))
    changes = [change for change in replay_all([walks]).changes if change.what == "outcome"]
    assert [(change.recorded, change.now) for change in changes] == [("accept", "refer")]


def test_an_enrolment_that_now_fails_is_a_change_and_hides_no_other_file(walks, tmp_path, monkeypatch):
    def refuse(*_):
        raise TryAgain("no steps", "Walk.")

    for matcher in TRAITS["gait"].matchers:
        monkeypatch.setattr(matcher, "extract", refuse)
    recording = Recording(walks)
    trim(
        recording,
        tmp_path / "visit.mcap",
        from_s=recording.sessions[2].began_s - recording.header.began_s - 1e-6,
        to_s=math.inf,
    )
    assert Recording(tmp_path / "visit.mcap").sessions
    assert [change.what for change in replay_all([walks, tmp_path / "visit.mcap"]).changes] == ["error"]


def test_the_correction_of_that_day_is_applied_again(tmp_path):
    correction = ImuCorrection(accelerometer=Triad.of(1.1 * np.eye(3), np.full(3, 0.1)))
    chain = CorrectionChain([SensorCalibration.model_construct(correction=correction)])
    record_visits(
        tmp_path / "a.mcap", "mr100", lambda desk: setattr(desk.drivers["mr100"], "corrections", lambda *_: chain)
    )
    recording = Recording(tmp_path / "a.mcap")
    corrected, raw = (next(recording.samples("mr100", raw=raw)) for raw in (False, True))
    assert abs(corrected.acceleration_g - raw.acceleration_g).max() > 0.05
    assert replay_all([recording.path], tolerance=0).changes == []


def test_a_client_whose_enrolment_is_not_recorded_comes_from_the_home(tmp_path, monkeypatch):
    with SimulatedDesk(["mr100"]) as desk, throwaway_station(desk, ONE_TRAIT) as station:
        enrol(station, desk)
        with SessionRecorder(station, tmp_path / "a.mcap") as recorder:
            assert verify(recorder, desk, 0).accepted
        with pytest.raises(InputError, match="enrolment of 'anna'"):
            replay_all([tmp_path])
        monkeypatch.setenv("BIOSTATION_KEY_FILE", str(station.home.vault.key_file))
        entries = station.verify_audit()
        found = replay_all([tmp_path], home=station.home.folder, tolerance=0)
        assert (found.sessions, found.changes, station.verify_audit()) == (1, [], entries)


def test_a_trimmed_recording_keeps_only_whole_sessions(walks, tmp_path):
    recording = Recording(walks)
    assert len(recording.captures("mr100")) == TRAITS["gait"].enrolment_samples + 2
    trim(recording, tmp_path / "b.mcap", from_s=0, to_s=recording.sessions[2].began_s - recording.header.began_s)
    assert [session.kind for session in Recording(tmp_path / "b.mcap").sessions] == ["enrol", "verify"]


def test_nothing_to_compare_is_no_pass(tmp_path):
    with pytest.raises(InputError, match="nothing could be compared"):
        replay_all([tmp_path])
