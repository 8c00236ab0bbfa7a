import numpy as np
import pytest

from biostation.calibration.thresholds import fit_calibration
from biostation.calibration.training import Person, train_with_trials
from biostation.calibration.trials import Trial
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Features, Matcher
from biostation.edge.verifier.models import ModelStore
from tests.gaussian_scores import gaussian_calibration


class Tattler(Matcher):
    """Its samples are people's numbers, and it scores 1 when it meets someone whom it was trained on."""

    name = "made-up"

    @classmethod
    def train(cls, people, progress):
        return cls({"heard": np.array([samples[0] for samples in people.values()])})

    def extract(self, sample):
        return Features({"person": np.array(sample)}, quality=1)

    def enrol(self, samples):
        return samples[0].arrays

    def compare(self, templates, probe):
        return [np.isin([t["person"], probe.arrays["person"]], self.background["heard"]).any() for t in templates]


def test_no_trial_meets_a_model_that_was_trained_on_its_people():
    model, trials = train_with_trials(Tattler, [Person(str(n), [n] * 3) for n in range(15)], enrolment_samples=1)
    assert len(model.background["heard"]) == len({trial.client for trial in trials}) == 15
    assert {trial.score for trial in trials} == {0}


def test_the_fitted_line_is_the_true_likelihood_ratio():
    calibration = gaussian_calibration(separation=2)
    assert calibration.log_likelihood_ratio([0, 1, 2]) == pytest.approx([-2, 0, 2], abs=0.2)
    assert calibration.lowest_fmr == pytest.approx(3 / (60 * 59 / 2))


@pytest.mark.parametrize(
    "kind",
    [
        k
        for t in TRAITS.names()
        for k in TRAITS[t].matchers
        if not (k.fetched or k.starts_untrained) and k.name != "vein-unit"
    ],
)
def test_each_shipped_model_has_its_starter_calibration_for_test_homes_only(tmp_path, kind):
    store, matcher = ModelStore(tmp_path), kind.shipped()
    store.keep(matcher)
    assert [found.model_id for found in store.calibrations(matcher.model_id, "any", live=False)] == [matcher.model_id]
    assert not store.calibrations(matcher.model_id, "any", live=True)


def test_of_two_cohorts_the_one_with_the_better_impostors_sets_the_tail():
    def cohort(name, impostor_score):
        people = [f"{name}{number}" for number in range(10)]
        return [Trial(a, b, a == b, 9 if a == b else impostor_score) for a in people for b in people]

    fitted = fit_calibration(cohort("easy", 0), cohort("hard", 2), model_id="", device_model="", data="")
    assert set(fitted.tail_scores) == {2}
