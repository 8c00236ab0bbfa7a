import numpy as np
import pytest

import biostation
from biostation.core.samples import Motion
from biostation.edge.vault import Purpose, Standing
from biostation.edge.verifier.continuous.trust import LASTS_S
from biostation.edge.verifier.decision import Origin, Presentation
from biostation.workflows import continuous
from biostation.workflows.continuous import Wearer
from biostation.workflows.demo.cast import SyntheticPerson
from tests.people import enrolment_of

OWNER, THIEF = SyntheticPerson(0), SyntheticPerson(1)


def walks(person, *numbers):
    return [person.sample("gait", number) for number in numbers]


def resting(seconds):
    return Motion(np.arange(0, seconds, 0.02), np.tile([1.0, 0, 0], (round(seconds / 0.02), 1)))


def joined(*parts, gap_s=0.02):
    times, end_s = [], -gap_s
    for part in parts:
        times.append(part.time_s - part.time_s[0] + end_s + gap_s)
        end_s = times[-1][-1]
    return Motion(np.concatenate(times), np.concatenate([part.acceleration_g for part in parts]))


def fingers(*people):
    return [person.sample("fingerprint", -number) for number, person in enumerate(people, 1)]


def changes(events):
    return [(event.trusted, event.cause) for event in events if event.cause != "own_walk"]


@pytest.fixture
def station(tmp_path):
    with biostation.Station(tmp_path / "home") as station:
        station.enrol("ada", enrolment_of(0, ["fingerprint"]), id_checked=True, consent=True)
        yield station


@pytest.fixture
def wearer(station):
    wearer = Wearer(station, "ada")
    wearer.learn(walks(OWNER, 0, 1, 2), consent=True)
    return wearer


def test_walking_keeps_the_owner_trusted_for_longer_than_a_fingerprint_does(wearer):
    pause = resting(0.7 * LASTS_S)
    events = list(wearer.follow(joined(pause, *walks(OWNER, 5), pause, *walks(OWNER, 6)), fingers(OWNER)))
    assert changes(events) == [(True, "fingerprint"), (False, "stream_ended")]


def test_trust_runs_out_and_only_a_fingerprint_brings_it_back(wearer):
    stream = joined(resting(LASTS_S + 10), *walks(OWNER, 5))
    assert changes(wearer.follow(stream, fingers(OWNER, OWNER)))[1:3] == [
        (False, "time_ran_out"),
        (True, "fingerprint"),
    ]


def test_another_walker_is_dropped_within_thirty_seconds(wearer, station):
    [own] = walks(OWNER, 5)
    events = list(wearer.follow(joined(own, *walks(THIEF, 0, 1, 2)), fingers(OWNER, THIEF)))
    assert changes(events) == [(True, "fingerprint"), (False, "strange_walk"), (False, "fingerprint")]
    assert events[-1].time_s < np.ptp(own.time_s) + 30
    assert station.client("ada").history[-1].event == "continuous trust"


def test_a_hole_in_the_stream_ends_trust(wearer):
    assert changes(wearer.follow(joined(*walks(OWNER, 5, 6), gap_s=60), fingers(OWNER)))[1] == (False, "stream_broke")


def test_withdrawal_ends_it_and_destroys_what_was_learnt(wearer, station):
    events = wearer.follow(joined(*walks(OWNER, 5)), fingers(OWNER))
    assert next(events).trusted
    station.home.vault.withdraw("ada", "op", purposes=[Purpose.CONTINUOUS])
    assert changes(events) == [(False, "consent_withdrawn")]
    with pytest.raises(biostation.InputError, match="not been learnt"):
        next(wearer.follow(resting(1), fingers(OWNER)))


@pytest.mark.parametrize("removal", ["erasure", "new enrolment"])
def test_trust_and_what_was_learnt_go_with_the_templates(wearer, station, removal):
    events = wearer.follow(resting(60), fingers(OWNER))
    assert next(events).trusted
    if removal == "erasure":
        station.erase("ada")
    else:
        station.enrol("ada", enrolment_of(1, ["fingerprint"]), mode="replace", id_checked=True, consent=True)
    assert changes(events) == [(False, "consent_withdrawn")]
    assert not list(station.home.vault.records(Purpose.CONTINUOUS))


@pytest.mark.parametrize(("failures", "first"), [(2, (True, "fingerprint")), (3, (False, "locked_out"))])
def test_a_fingerprint_alone_forgives_no_failure_at_the_desk(wearer, station, monkeypatch, failures, first):
    [finger] = fingers(OWNER)
    monkeypatch.setattr(continuous, "_finger_of", lambda _: Presentation("fingerprint", finger, "", Origin.LIVE))
    station.home.vault.set_standing("ada", Standing(failures))
    assert changes(wearer.follow(resting(3), [finger]))[0] == first
    assert station.client("ada").standing.failures == failures


def test_learning_needs_consent_and_enough_steady_walking(station):
    wearer = Wearer(station, "ada")
    with pytest.raises(biostation.InputError, match="consent"):
        wearer.learn(walks(OWNER, 0, 1, 2), consent=False)
    with pytest.raises(biostation.TryAgain, match="too little"):
        wearer.learn([resting(60)], consent=True)
    assert not station.home.vault.has_consent("ada", Purpose.CONTINUOUS)
