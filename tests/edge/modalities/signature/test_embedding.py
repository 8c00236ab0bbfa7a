from dataclasses import replace

import numpy as np
import pytest

import biostation
from biostation.core.errors import InputError, TryAgain
from biostation.edge.fusion.error_rates import equal_error
from biostation.edge.modalities.signature import triplets
from biostation.edge.modalities.signature.embedding import MotionEmbedding, TraceEmbedding
from biostation.simulators.people.pen_motion import pen_motion
from biostation.simulators.people.signature import forgery, signature
from biostation.workflows.scoring import score
from tests.people import save

PENS = {TraceEmbedding: lambda trace, _: trace, MotionEmbedding: pen_motion}


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(triplets, "BATCHES", 30)


def trained(kind, writers=10):
    return kind.train({str(w): [PENS[kind](signature(w, n), n) for n in range(3)] for w in range(writers)})


def test_the_gradients_are_the_slopes_of_the_loss():
    random = np.random.default_rng(0)
    weights = {name: array.astype(float) for name, array in triplets.initial_weights(3, random).items()}
    batch = random.normal(size=(7, triplets.STEPS, 3)), np.array([0, 0, 0, 1, 1, triplets.FORGED, triplets.FORGED])
    loss, gradients = triplets.triplet_loss(weights, *batch)
    for name, array in weights.items():
        step = 1e-8 * random.normal(size=array.shape)
        moved, _ = triplets.triplet_loss(weights | {name: array + step}, *batch)
        assert (moved - loss) * 1e8 == pytest.approx((gradients[name] * step).sum() * 1e8, rel=1e-3)


def test_training_finds_the_one_channel_that_tells_writers_apart():
    series = np.random.default_rng(0).normal(size=(16, 1, 4)).repeat(triplets.STEPS, axis=1).astype(np.float32)
    series[:, :, 0] = np.repeat([-1, 1], 8)[:, None]
    weights = triplets.train_network([triplets.Writer(half, 8) for half in np.split(series, 2)], lambda *_: None)
    untrained = triplets.initial_weights(4, np.random.default_rng(0))
    before, after = (triplets.triplet_loss(w, series, np.repeat([0, 1], 8))[0] for w in (untrained, weights))
    assert after < before / 2


@pytest.mark.parametrize("kind", PENS)
def test_it_tells_apart_writers_whom_it_never_saw(kind):
    matcher = trained(kind)
    features = [[matcher.extract(PENS[kind](signature(w, n), n)) for n in range(5)] for w in range(20, 26)]
    templates = [matcher.enrol(own[:3]) for own in features]
    scores = np.array([matcher.compare(templates, probe) for own in features for probe in own[3:]])
    genuine = np.eye(6, dtype=bool).repeat(2, axis=0)
    assert equal_error(scores[genuine], scores[~genuine]).rate < 0.1
    assert trained(kind).model_id == matcher.model_id


def test_turning_the_paper_changes_nothing_and_lost_pressure_is_refused():
    matcher, trace = trained(TraceEmbedding), signature(20, 0)
    turned = replace(trace, position=trace.position @ [[0.0, 1], [-1, 0]])
    upright, sideways = (matcher.extract(each).arrays["embedding"] for each in (trace, turned))
    assert upright @ sideways > 0.999
    with pytest.raises(TryAgain, match="no pressure"):
        matcher.extract(replace(trace, pressure=None))


def test_too_few_writers_are_refused():
    with pytest.raises(InputError, match="Only 3 writers"):
        trained(TraceEmbedding, 3)


def test_it_is_refused_until_trained_and_never_becomes_the_default(tmp_path):
    cohort, options = tmp_path / "writers", {"home": tmp_path / "home", "matcher": TraceEmbedding.name}
    for writer in range(15):
        files = [save(signature(writer, n), cohort / str(writer) / f"g{n}") for n in range(6)]
        forged = save(forgery(writer, 0), cohort / str(writer) / "f1")
    with pytest.raises(InputError, match="biostation train signature FOLDER --matcher signature-embedding"):
        list(score("signature", {"client": files[:5]}, [files[5]], **options))
    with pytest.raises(InputError, match="not been trained"):
        biostation.train("signature", cohort, thresholds_only=True, **options)
    with pytest.raises(InputError, match="takes no PenTrace"):
        biostation.train("signature", cohort, **options | {"matcher": MotionEmbedding.name})

    training = biostation.train("signature", cohort, **options)
    own, imitated = score("signature", {"client": files[:5]}, [files[5], forged], **options)
    assert own.scores["client"] > imitated.scores["client"]
    listed = {status.matcher: status for status in biostation.list_models(options["home"])}
    assert listed[TraceEmbedding.name].model_id == training.model_id
    assert listed["signature-dtw"].default and not listed[TraceEmbedding.name].default
    assert listed[MotionEmbedding.name].model_id is None
