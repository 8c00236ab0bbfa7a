import shutil

import pytest

import biostation
from biostation.workflows.demo.cast import SyntheticPerson
from tests.people import enrolment_of, save, visit_of


def cohort(folder, trait, people, samples):
    for person in range(20, 20 + people):
        for number in range(samples):
            save(SyntheticPerson(person).sample(trait, number), folder / f"p{person}" / f"g{number}")
    return folder


def model_of(decision, trait):
    return next(result.model_id for result in decision.traits if result.trait == trait)


def test_a_client_enrolled_before_training_is_still_verified_after_it(tmp_path):
    with biostation.Station(tmp_path / "home") as station:
        station.enrol("before", enrolment_of(0), id_checked=True, consent=True)
        stages = set()
        folder = cohort(tmp_path / "staff", "voice", people=15, samples=4)
        training = biostation.train("voice", folder, home=tmp_path / "home", progress=lambda s, *_: stages.add(s))
        assert (training.new_background, training.people, training.genuine_trials) == (True, 15, 15)
        assert {"reading", "fold 3 of 3: scoring"} <= stages

        station.enrol("after", enrolment_of(1), id_checked=True, consent=True)
        before, after = station.verify("before", visit_of(0)), station.verify("after", visit_of(1))
        assert before.accepted
        assert after.accepted
        assert model_of(before, "voice") != model_of(after, "voice") == training.model_id


def test_thresholds_from_a_few_people_strand_nobody(tmp_path):
    with biostation.Station(tmp_path / "home") as station:
        station.enrol("ada", enrolment_of(0), id_checked=True, consent=True)
        training = biostation.train("gait", cohort(tmp_path / "staff", "gait", 5, 5), home=tmp_path / "home")
        assert (training.new_background, training.lowest_fmr) == (False, 3 / 10)
        assert station.verify("ada", visit_of(0, traits=["gait", "signature"]))


def test_copies_and_unreadable_files_are_left_out_by_name(tmp_path):
    folder = cohort(tmp_path / "staff", "gait", 5, 5)
    shutil.copy(folder / "p20" / "g0.csv", folder / "p20" / "g0 copy.csv")
    (folder / "p21" / "notes.txt").write_text("walked with a stick")
    notices = []
    training = biostation.train("gait", folder, home=tmp_path / "home", notice=notices.append)
    assert training.genuine_trials == 15
    assert "repeats" in notices[0]
    assert "notes.txt" in notices[1]


def test_signatures_are_calibrated_on_forgeries_alone(tmp_path):
    folder = cohort(tmp_path / "staff", "signature", people=10, samples=6)
    with pytest.raises(biostation.InputError, match="no skilled forgeries"):
        biostation.train("signature", folder, home=tmp_path / "home")
    assert not (tmp_path / "home").exists()
    for person in range(20, 30):
        save(SyntheticPerson(person).forgery(), folder / f"p{person}" / "f01")
    assert biostation.train("signature", folder, home=tmp_path / "home").impostor_trials == 10


@pytest.mark.parametrize(("trait", "message"), [("gait", "too few to calibrate"), ("voice", "at least 15 people")])
def test_too_small_a_cohort(tmp_path, trait, message):
    with pytest.raises(biostation.InputError, match=message):
        biostation.train(trait, cohort(tmp_path / "staff", trait, people=2, samples=4), home=tmp_path / "home")
