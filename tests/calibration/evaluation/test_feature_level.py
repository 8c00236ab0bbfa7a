import cv2
import pytest

from biostation.core.errors import InputError
from biostation.simulators.people.face import face
from biostation.simulators.people.voice import voice
from biostation.workflows.evaluation import evaluate
from tests.people import save

METHODS = ["feature-lda", "feature-hybrid-sum", "feature-gabor-weight", "feature-eigenface-size"]


def test_feature_methods_are_ranked_on_the_same_attempts_and_never_chosen(tmp_path):
    for person in range(12):
        (faces := tmp_path / "face" / f"p{person}").mkdir(parents=True)
        for attempt in range(6):
            pixels = face(person, attempt).pixels
            cv2.imwrite(str(faces / f"{attempt}.png"), pixels // 255 if (person, attempt) == (3, 5) else pixels)
            save(voice(person, attempt), tmp_path / "voice" / f"p{person}" / str(attempt))
    save(voice(50, 0), tmp_path / "voice" / "a stranger" / "0")
    save(voice(50, 1), tmp_path / "voice" / "a stranger" / "1")

    result = evaluate(tmp_path, methods=METHODS, report=tmp_path / "report.html", home=tmp_path / "home")
    ranked = {method.name: method for method in result.fusion.ranking}
    for name in METHODS:
        assert ranked[name].rates.equal_error_rate < 0.2
        assert ranked[name].rates.errors.impostor_trials == ranked["likelihood-ratio"].rates.errors.impostor_trials
        assert ranked[name].at_station is None and name in result.fusion.searches
        assert name in (tmp_path / "report.html").read_text()
    assert result.fusion.chosen == "likelihood-ratio"


def test_scores_alone_cannot_be_fused_by_features(tmp_path):
    with pytest.raises(InputError, match="face=FOLDER"):
        evaluate(tmp_path / "scores.csv", methods=["feature-pca"], home=tmp_path)
