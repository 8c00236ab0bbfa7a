from pathlib import Path

import pytest

import biostation
from tests.people import enrolment_of, visit_of

TEST_MODELS = Path(__file__).parents[2] / ".test-models"
TRAITS = ["face", "signature", "gait"]
CHECKED = {"id_checked": True, "consent": True}


@pytest.fixture
def fetch(tmp_path):
    if not TEST_MODELS.is_dir():
        pytest.skip("run scripts/fetch_test_models.py")
    return lambda: biostation.fetch_models(TEST_MODELS, home=tmp_path / "home")[0]


@pytest.fixture
def station(tmp_path):
    with biostation.Station(tmp_path / "home") as station:
        station.enrol("ada", enrolment_of(0, TRAITS), **CHECKED)
        yield station


def face_model(decision):
    assert decision.accepted
    return next(result.model_id for result in decision.traits if result.trait == "face")


def default_for_faces(home):
    [default] = [status.matcher for status in biostation.list_models(home) if status.trait == "face" and status.default]
    return default


def test_the_fetched_matcher_becomes_the_default(fetch, tmp_path):
    assert default_for_faces(tmp_path / "home") != "face-sface"
    fetch()
    assert default_for_faces(tmp_path / "home") == "face-sface"


def test_a_client_keeps_their_model_until_a_strong_acceptance(station, fetch):
    old, new = face_model(station.verify("ada", visit_of(0, 1, TRAITS))), fetch()
    two_traits = [face_model(station.verify("ada", visit_of(0, attempt, TRAITS[:2]))) for attempt in (2, 3)]
    assert two_traits == [old, old]
    assert not station.verify("ada", {**visit_of(0, 4, TRAITS), **visit_of(1, 4, ["face"])})
    three_traits = [face_model(station.verify("ada", visit_of(0, attempt, TRAITS))) for attempt in (5, 6)]
    assert three_traits == [old, new]


def test_an_id_check_moves_a_client_to_the_new_model(station, fetch):
    new = fetch()
    station.enrol("ada", enrolment_of(0, ["face"]), mode="add", **CHECKED)
    assert face_model(station.verify("ada", visit_of(0, 1, TRAITS))) == new


def test_a_folder_without_the_models_changes_nothing(tmp_path):
    with pytest.raises(biostation.InputError, match="does not hold"):
        biostation.fetch_models(tmp_path, home=tmp_path / "home")
    assert not (tmp_path / "home").exists()
