import json

import cv2
import pytest

import biostation
from biostation.workflows.demo.cast import SyntheticPerson
from tests.people import enrolment_of, save


@pytest.fixture
def follow(cli, tmp_path):
    with biostation.Station(tmp_path / "home") as station:
        station.enrol("ada", enrolment_of(0, ["fingerprint"]), id_checked=True, consent=True)
    *walks, later = (save(SyntheticPerson(0).sample("gait", n), tmp_path / f"walk{n}") for n in range(4))
    learning = ["continuous", "learn", "ada", *(f"--from={walk}" for walk in walks), "--json"]
    assert cli(*learning).status == 2
    assert cli(*learning, "--consent").json["ways"] == 1

    def run(person):
        cv2.imwrite(str(finger := tmp_path / "finger.png"), SyntheticPerson(person).sample("fingerprint", -1).pixels)
        return cli("continuous", "follow", "ada", "--from", later, "--fingerprint", finger, "--json")

    return run


def test_each_change_of_trust_is_a_line_and_a_wrong_finger_fails(follow):
    owner, thief = follow(0), follow(1)
    causes = [json.loads(line)["cause"] for line in owner.out.splitlines()]
    assert (owner.status, causes[0], set(causes[1:-1]), causes[-1]) == (0, "fingerprint", {"own_walk"}, "stream_ended")
    assert (thief.status, thief.json["trusted"]) == (1, False)


def test_shadow_mode_is_named_and_the_finger_is_not_blamed(follow, tmp_path):
    (tmp_path / "home/station.toml").write_text("shadow = true")
    run = follow(0)
    assert (run.status, "shadow mode" in run.json["cause"]) == (2, True)
