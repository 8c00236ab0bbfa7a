import numpy as np
import pytest

from biostation.core.config import read_config
from biostation.core.errors import BiostationError, InputError
from biostation.edge.fusion.error_rates import equal_error
from biostation.edge.fusion.features import (
    FEATURE_METHODS,
    Concatenation,
    DynamicSvm,
    FeatureMethod,
    Hybrid,
    Mds,
    Selection,
    Vectors,
    make_feature_method,
)

PEOPLE = np.repeat(np.arange(16), 4)


def tables(seed, cohort=0, noise=0.6):
    """Two traits in very different units."""
    looks = np.random.default_rng(cohort).normal(size=(16, 20))
    values = looks[PEOPLE] + np.random.default_rng([cohort, seed]).normal(0, noise, (len(PEOPLE), 20))
    return {"face": 1000 * values[:, :12] + 5000, "voice": values[:, 12:] / 1000}


def error_of(method, probes):
    scores, genuine = method.score(probes), PEOPLE.astype(str)[:, None] == method.clients_
    return equal_error(scores[genuine], scores[~genuine]).rate


@pytest.fixture(scope="module", params=FEATURE_METHODS)
def method(request):
    return make_feature_method(request.param).fit(Vectors.of(tables(1, 1)), PEOPLE).enrol(Vectors.of(tables(1)), PEOPLE)


def test_it_verifies_and_identifies_people_whom_it_was_not_fitted_on(method):
    probes = Vectors.of(tables(2))
    assert error_of(method, probes) < 0.1
    assert np.mean(method.identify(probes) == PEOPLE.astype(str)) > 0.85
    assert np.mean(method.verify(probes, PEOPLE) > method.verify(probes, (PEOPLE + 1) % 16)) > 0.95


def test_a_probe_scores_alone_as_among_others_and_after_saving(method, tmp_path):
    probes = Vectors.of(tables(2), {"voice": np.linspace(0.8, 1, len(PEOPLE))})
    method.save(tmp_path / "saved")
    assert FeatureMethod.load(tmp_path / "saved").score(probes[5:6]) == pytest.approx(
        method.score(probes)[5:6], abs=1e-3
    )


def test_a_missing_trait_leaves_the_other_and_none_leaves_no_score(method):
    given = tables(2)
    given["voice"][:] = np.nan
    assert error_of(method, Vectors.of(given)) < 0.2
    given["face"][0] = np.nan
    assert np.isnan(method.score(Vectors.of(given))).any(axis=1).tolist() == [True] + [False] * 63
    assert method.identify(Vectors.of(given))[0] is None
    assert method.score(Vectors.of(given)[:0]).shape == (0, 16)


@pytest.mark.parametrize("kind", [Concatenation, Hybrid, DynamicSvm])
def test_a_client_without_a_trait_meets_only_probes_with_another(kind):
    enrolled, given = tables(1), tables(2)
    enrolled["face"][PEOPLE == 0] = given["voice"][:4] = np.nan
    scores = kind().fit(Vectors.of(enrolled), PEOPLE).score(Vectors.of(given))
    assert np.argwhere(np.isnan(scores)).tolist() == [[row, 0] for row in range(4)]


def test_withholding_a_trait_brings_no_impostor_closer_in_the_hybrid():
    hybrid, strangers = Hybrid().fit(Vectors.of(tables(1)), PEOPLE), tables(1, 2)
    whole = hybrid.score(Vectors.of(strangers)).mean()
    strangers["face"][:] = np.nan
    assert hybrid.score(Vectors.of(strangers)).mean() == pytest.approx(whole, abs=0.06)


def test_the_hybrid_is_summed_with_a_score_level_result_where_there_is_one():
    hybrid, probes = Hybrid().fit(Vectors.of(tables(1)), PEOPLE), Vectors.of(tables(2))
    own, other = hybrid.score(probes), np.full((64, 16), 0.25)
    other[0] = np.nan
    assert hybrid.score_with(probes, other) == pytest.approx(np.vstack([own[:1], (own[1:] + 0.25) / 2]))


def test_selection_passes_over_values_that_say_nothing():
    given = tables(1, noise=0.3)
    given["face"][:, :6] = np.random.default_rng(5).normal(size=(64, 6))
    fitted = Concatenation(reducer=Selection(size=14)).fit(Vectors.of(given), PEOPLE)
    assert sorted(fitted.reducer.columns_) == list(range(6, 20))


def test_mds_places_new_points_at_their_distances():
    line = np.linspace(-1, 1, 9)[:, None] * [1, -2]
    placed = Mds().fit(line, np.arange(9), np.zeros(2)).transform(np.array([[0.1, -0.2], [0.6, -1.2]]))
    assert np.linalg.norm(placed[0] - placed[1]) == pytest.approx(1.5)


def test_dynamic_weights_see_past_a_spoilt_part_and_dynamic_size_touches_only_doubtful_probes():
    given, trust = tables(2), np.ones((64, 12))
    given["face"][:, :6], trust[:, :6] = np.random.default_rng(5).normal(5000, 4000, (64, 6)), 0.1
    spoilt, clean = Vectors.of(given, {"face": trust}), Vectors.of(tables(2))
    plain, size, weight = (
        DynamicSvm(adaptation=how).fit(Vectors.of(tables(1)), PEOPLE) for how in ("plain", "size", "weight")
    )
    assert error_of(weight, spoilt) < error_of(plain, spoilt) / 2
    assert size.score(clean) == pytest.approx(plain.score(clean))
    assert size.score(spoilt) != pytest.approx(plain.score(spoilt), abs=0.01)


@pytest.mark.parametrize(
    ("traits", "trust", "cause"),
    [
        ({}, None, "line up"),
        ({"a": [1, 2]}, None, "line up"),
        ({"a": [[1]], "b": [[1], [2]]}, None, "line up"),
        ({"a": [[np.inf]]}, None, "finite"),
        ({"a": [[1, np.nan]]}, None, "in part"),
        ({"a": [[1]]}, {"a": 2}, "trust"),
        ({"a": [[1]]}, {"b": 1}, "trust"),
    ],
)
def test_bad_vectors_are_refused(traits, trust, cause):
    with pytest.raises(InputError, match=cause):
        Vectors.of(traits, trust)


def test_misuse_is_named():
    vectors = Vectors.of(tables(1))
    fitted = Concatenation().fit(vectors, PEOPLE)
    misuses = {
        "not been fitted": lambda: Hybrid().score(vectors),
        "Only 2 people": lambda: Hybrid().fit(vectors[:8], PEOPLE[:8]),
        "all the same": lambda: Hybrid().fit(Vectors.of({"a": np.ones((64, 2))}), PEOPLE),
        "lengths": lambda: fitted.score(Vectors.of({"face": tables(1)["face"]})),
        "not enrolled": lambda: fitted.verify(vectors[:1], ["nobody"]),
        "cannot search": lambda: Concatenation(reducer=Selection(search="branch-and-bound")).fit(vectors, PEOPLE),
    }
    for cause, misuse in misuses.items():
        with pytest.raises(InputError, match=cause):
            misuse()


@pytest.mark.parametrize("name", FEATURE_METHODS)
def test_a_station_refuses_it_with_the_reason(name, tmp_path):
    (tmp_path / "station.toml").write_text(f'[fusion]\nrule = "{name}"\n')
    with pytest.raises(BiostationError, match="never erase a client"):
        read_config(tmp_path / "station.toml")
