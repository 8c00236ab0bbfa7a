import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC

from biostation.core.errors import InputError
from biostation.core.settings.fusion import FITTED_RULES
from biostation.edge.fusion.error_rates import equal_error
from biostation.edge.fusion.learners import Density, KernelSvm
from biostation.edge.fusion.methods import FAMILIES, METHODS, Attempts, Method, make_method, similarity_of
from biostation.edge.fusion.methods.gaussians import adapted_moments
from biostation.edge.fusion.methods.scales import Scale
from tests.gaussian_scores import gaussian_attempts
from tests.test_docs import blocks

every_method = pytest.mark.parametrize("name", METHODS)


def with_gaps(attempts, share=0.2):
    gaps = np.random.default_rng(1).random(attempts.scores.shape) < share
    return replace(attempts, scores=np.where(gaps, np.nan, attempts.scores))


@cache
def fitted(name):
    attempts, genuine, _ = gaussian_attempts()
    return make_method(name).fit(with_gaps(attempts, 0.05), genuine)


def eer_of(method, attempts, genuine):
    scores = method.score(attempts)
    return equal_error(scores[genuine], scores[~genuine]).rate


def test_a_station_can_name_every_score_and_quality_method():
    assert {*FAMILIES["score"], *FAMILIES["user"], *FAMILIES["quality"]} == FITTED_RULES


@every_method
def test_it_tells_fresh_attempts_apart_with_traits_missing(name):
    attempts, genuine, _ = gaussian_attempts(seed=1, degraded=0.05)
    attempts = with_gaps(attempts)
    assert (np.isfinite(fitted(name).score(attempts)) == attempts.present.any(axis=1)).all()
    assert eer_of(fitted(name), attempts, genuine) < (0.3 if name in ("and", "or") else 0.25)


def test_every_saved_method_scores_alike_without_scikit_learn(tmp_path):
    attempts = with_gaps(gaussian_attempts(seed=1)[0])
    for name in METHODS:
        fitted(name).save(tmp_path / f"{name}.method")
    np.savez(tmp_path / "attempts", **vars(attempts))
    np.savez(tmp_path / "expected", **{name: fitted(name).score(attempts) for name in METHODS})
    program = """
import sys, numpy as np
from biostation.edge.fusion.methods import Attempts, Method
attempts = Attempts.of(**np.load("attempts.npz"))
for name, expected in np.load("expected.npz").items():
    np.testing.assert_allclose(Method.load(f"{name}.method").score(attempts), expected, atol=1e-9, err_msg=name)
assert "sklearn" not in sys.modules
"""
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@every_method
def test_scikit_learn_can_clone_it(name):
    twin = clone(fitted(name))
    assert twin.get_params() == fitted(name).get_params()
    with pytest.raises(InputError, match="not been fitted"):
        twin.score([[1, 2, 3]])


@pytest.mark.parametrize("name", [name for name in METHODS if not name.startswith(("mssp", "msjp"))])
def test_a_yes_no_unit_and_classes_that_do_not_overlap_can_be_fitted(name):
    attempts, genuine, _ = gaussian_attempts(people=8, degraded=0)
    scores = np.column_stack([genuine, attempts.scores[:, 1:] + 20 * genuine[:, None]])
    attempts = replace(attempts, scores=scores)
    assert eer_of(make_method(name).fit(attempts, genuine), attempts, genuine) == 0


@pytest.mark.parametrize(
    ("aware", "plain"),
    [
        ("quality-sum", "sum-z-score"),
        ("quality-svm", "svm"),
        ("quality-conciliation", "conciliation"),
        ("ssjp-logistic-x-q-xq", "logistic"),
        ("quality-clusters", "gaussian"),
    ],
)
def test_quality_helps_where_it_marks_worthless_samples(aware, plain):
    attempts, genuine, _ = gaussian_attempts(visits=60, seed=2)
    assert eer_of(fitted(aware), attempts, genuine) < eer_of(fitted(plain), attempts, genuine)


@pytest.mark.parametrize("name", ["gaussian-adapted", "svm-adapted", "threshold-adapted", "cohort-logistic"])
def test_adapting_helps_where_clients_differ(name):
    def shifted(seed):
        attempts, genuine, _ = gaussian_attempts(visits=10, seed=seed, degraded=0)
        offsets = np.random.default_rng(5).normal(0, 1.5, (20, 3))
        return replace(attempts, scores=attempts.scores + offsets[attempts.clients], probes=None), genuine

    method, (attempts, genuine) = make_method(name).fit(*shifted(0)), shifted(1)
    assert eer_of(method, attempts, genuine) < 0.8 * eer_of(method, replace(attempts, clients=None), genuine)


def test_a_forgotten_client_is_scored_like_a_stranger():
    attempts, genuine, _ = gaussian_attempts()
    method, own = make_method("gaussian-adapted").fit(attempts, genuine), attempts[attempts.clients == 3]
    assert method.score(own) != approx(method.score(own.scores))
    method.forget("3")
    assert method.score(own) == approx(method.score(own.scores))


def test_adaptation_follows_the_papers_equations():
    common, inputs = np.array([[[3.0], [0.0]], [[2.0], [1.0]]]), np.array([[4.0], [6.0]])
    (mean, _), (variance, _) = moments = adapted_moments(inputs, np.ones(2, bool), common, relevance=2)
    assert (mean[0], variance[0]) == approx((4, 0.5 * (1 + 25) + 0.5 * (2 + 9) - 16))
    assert moments[:, 1] == approx(common[:, 1])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("min-max", 0.5), ("z-score", 4), ("median-mad", 1 / 3), ("tanh", (np.tanh(0.01 * -3 / 14.75**0.5) + 1) / 2)],
)
def test_normalisations(kind, expected):
    scale = Scale(kind).fit(np.array([[0.0], [2], [6], [10]]), np.array([False, False, True, True]))
    assert scale.transform(np.array([[5.0]]))[0, 0] == approx(expected)


def test_a_distance_of_zero_has_a_finite_similarity():
    assert similarity_of([0, 2]) == approx([1e12, 0.5])


def test_equal_qualities_leave_the_full_machine_to_decide():
    method, scores = fitted("quality-svm"), gaussian_attempts()[0].scores[:50]
    assert method.score(Attempts.of(scores, 0.6)) == approx(method.machines_[-1].score(method.scale_.transform(scores)))


def test_the_quality_svm_ignores_a_worthless_sample():
    against, in_favour = fitted("quality-svm").score(Attempts.of([[-9, 3, 3], [9, 3, 3]], [0, 1, 1]))
    assert against == approx(in_favour)


def test_ranks_and_votes():
    search = Attempts.of([[9, 1, 5], [8, 3, 7], [1, 2, 6]], probes=[0, 0, 0])
    assert fitted("borda").score(search) == approx([-7 / 3, -4 / 3, -7 / 3])
    assert np.argsort(-fitted("highest-rank").score(search)).tolist() == [1, 0, 2]
    ballots = [[9, 9, -9], [9, -9, np.nan], [9, np.nan, np.nan], [-9, -9, -9]]
    votes = {rule: fitted(rule).score(ballots).tolist() for rule in ("and", "or", "majority")}
    assert votes == {"and": [0, 0, 1, 0], "or": [1, 1, 1, 0], "majority": [1, 0, 1, 0]}


def test_plain_arrays_score_as_scikit_learn_does():
    inputs = np.random.default_rng(0).normal(size=(400, 3))
    genuine = np.arange(400) < 200
    inputs[genuine] += 2
    assert KernelSvm().fit(inputs, genuine).score(inputs) == approx(
        SVC(gamma=0.5 / 9).fit(inputs, genuine).decision_function(inputs), abs=1e-6
    )
    mixture = GaussianMixture(4, reg_covar=2e-3, random_state=0).fit(inputs)
    assert Density().fit(inputs).log_density(inputs) == approx(mixture.score_samples(inputs))


def test_the_manuals_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/fusion.md", "python")[0])
    assert float(capsys.readouterr().out.strip("[]\n")) > 0


def test_the_enrolled_quality_counts_by_the_geometric_mean():
    assert Attempts.of([[1.0]], 0.25, enrolled_qualities=0.64).qualities[0, 0] == approx(0.4)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: make_method("vote"),
        lambda: make_method("logistic").fit([[1.0], [2.0]], [0, 1]),
        lambda: make_method("logistic").fit([[1.0], [2.0]], [0, 1, 1]),
        lambda: fitted("logistic").score([[1, 2]]),
        lambda: fitted("logistic").score([[1, 2, np.inf]]),
        lambda: fitted("borda").score([[1, 2, 3]]),
        lambda: Attempts.of([[1, 2]], [[1, 7]]),
        lambda: Method.from_bytes(fitted("gmm").to_bytes()[:-40]),
        lambda: Method.from_bytes(Scale().to_bytes()),
    ],
)
def test_misuse_is_refused_in_words(misuse):
    with pytest.raises(InputError):
        misuse()
