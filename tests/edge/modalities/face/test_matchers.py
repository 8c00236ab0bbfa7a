from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.errors import InputError, TryAgain
from biostation.core.samples import Image
from biostation.edge.modalities.face import TRAIT, GaborMatcher
from biostation.edge.modalities.face.alignment import align
from biostation.edge.modalities.face.embedding import unit
from biostation.edge.modalities.face.shape import CANONICAL_PX
from biostation.edge.modalities.matcher import Features
from biostation.simulators.people.face import face
from tests.edge.modalities.face.scenes import scene, score, template

MATCH = 0.5  # above nearly every real impostor's score, for each matcher
NOISE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), dtype=np.uint8)

SAME_FACE = {
    "grey": lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY),
    "mirrored": lambda pixels: pixels[:, ::-1],
    "tight crop": lambda pixels: cv2.resize(pixels[90:400, 190:450], (92, 112), interpolation=cv2.INTER_AREA),
    "24 megapixels": lambda pixels: cv2.resize(pixels[27:453], (6000, 4000)),
    "dim": lambda pixels: pixels // 3,
    "leaning": lambda pixels: cv2.warpAffine(
        pixels, cv2.getRotationMatrix2D((320, 240), 22, 1), (640, 480), borderMode=cv2.BORDER_REPLICATE
    ),
}
NO_FACE = {
    "empty": np.zeros((0, 0), np.uint8),
    "one pixel": np.zeros((1, 1, 3), np.uint8),
    "a strip": np.zeros((50, 100_000), np.uint8),
    "black": np.zeros((480, 640, 3), np.uint8),
    "white": np.full((480, 640), 255, np.uint8),
    "noise": NOISE,
    "clouds": cv2.resize(NOISE[:18, :24], (640, 480), interpolation=cv2.INTER_CUBIC),
    "chessboard": np.kron(np.indices((8, 8)).sum(axis=0) % 2 * 255, np.ones((30, 30))).astype(np.uint8),
}


def test_the_first_ten_synthetic_people_are_told_apart(matcher):
    templates = [template(matcher, person) for person in range(10)]
    probes = [matcher.extract(face(person, 3)) for person in range(10)]
    scores = np.array([matcher.compare(templates, probe) for probe in probes])
    assert scores.diagonal().min() > 0.6
    assert scores[~np.eye(10, dtype=bool)].max() < MATCH
    assert {(probe.quality, probe.hint) for probe in probes} == {(1, None)}


@pytest.mark.parametrize("change", SAME_FACE)
def test_a_face_is_known_in_another_kind_of_picture(each_detector, change):
    assert score(each_detector, 0, Image(SAME_FACE[change](face(0, 4).pixels))) > MATCH


@pytest.mark.parametrize("name", NO_FACE)
def test_a_picture_without_a_face_gets_a_hint(each_detector, name):
    with pytest.raises(TryAgain):
        each_detector.extract(Image(NO_FACE[name]))


@pytest.mark.parametrize(
    "heads",
    [[(0, 0.5, 0.5)], [(1, 0.2, 0.7), (2, 0.8, 0.7), (0, 0.5, 1.3)], [(2, 0.85, 1.1), (0, 0.5, 1.1)]],
    ids=["far away", "a queue behind", "a companion at the side"],
)
def test_the_dominant_central_face_is_the_client(each_detector, heads):
    assert score(each_detector, 0, scene(*heads)) > MATCH


@pytest.mark.parametrize(
    "heads",
    [[(0, 0.35, 1.1), (1, 0.65, 1.1)], [(0, 0.5, 0.9), (1, 0.8, 1.4)]],
    ids=["side by side", "the central face is further away"],
)
def test_without_a_dominant_face_the_station_asks_again(each_detector, heads):
    with pytest.raises(TryAgain, match="several faces"):
        each_detector.extract(scene(*heads))


def test_one_sample_and_its_repeats_make_the_same_template(hog_lbp):
    once = template(hog_lbp, 0, [0])["embedding"]
    assert template(hog_lbp, 0, [0] * 5)["embedding"] == pytest.approx(once, abs=1e-6)
    assert np.linalg.norm(once) == pytest.approx(1)


def test_more_samples_do_not_raise_an_impostors_score(hog_lbp):
    shared, *own = np.eye(21, dtype=np.float32)
    samples = [Features({"embedding": unit(shared + 2 * direction)}, 1) for direction in own]
    templates = [hog_lbp.enrol(samples[:count]) for count in (1, 3, 19)]
    one, usual, many = hog_lbp.compare(templates, samples[-1])
    assert one < usual == pytest.approx(many)


def test_threads_may_share_a_matcher(each_detector):
    pictures = [face(0, 0), scene((1, 0.5, 1.2))] * 3
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(each_detector.extract, pictures))
    for picture, features in zip(pictures[-2:], together[-2:], strict=True):
        assert features.arrays["embedding"] == pytest.approx(each_detector.extract(picture).arrays["embedding"])


def test_a_stored_background_gives_the_same_matcher(matcher):
    restored = type(matcher)(unpack_arrays(pack_arrays(matcher.background)))
    assert restored.model_id == matcher.model_id
    assert template(restored, 0, [0])["embedding"] == pytest.approx(template(matcher, 0, [0])["embedding"])


def test_hog_and_lbp_at_77_points_become_768_values(hog_lbp):
    assert len(np.unique(CANONICAL_PX, axis=0)) == 77
    assert template(hog_lbp, 0)["embedding"].shape == (768,)


def test_our_sface_agrees_with_opencvs(sface):
    pixels = face(0, 0).pixels
    aligned = align(pixels, sface.locate(pixels))
    peer = cv2.FaceRecognizerSF.create("onnx", sface.background["sface"], np.empty(0, np.uint8))
    assert sface.embed(aligned) == pytest.approx(peer.feature(aligned.pixels)[0], abs=1e-3)


def test_training_passes_over_unusable_pictures_and_gives_a_new_model(gabor):
    blank = Image(NO_FACE["empty"])
    trained = GaborMatcher.train({f"p{n}": [face(n, 0), blank, face(n, 1)] for n in range(10)} | {"nobody": [blank]})
    assert trained.model_id != gabor.model_id
    assert score(trained, 10, face(10, 4)) > score(trained, 10, face(11, 4)) + 0.2


def test_training_refuses_a_small_cohort():
    with pytest.raises(InputError, match="only 1 people"):
        GaborMatcher.train({"two": [face(0, 0), face(0, 1)], "one": [face(1, 0)]})


def test_real_people_whom_no_model_has_seen_are_told_apart(matcher, real_data):
    people = [sorted((real_data / "face-lfw" / f"s{n:03}").iterdir())[:4] for n in (1, 3, 5, 9, 11)]
    features = [[matcher.extract(TRAIT.read_file(path)) for path in paths] for paths in people]
    templates = [matcher.enrol(each[:3]) for each in features]
    assert [matcher.compare(templates, each[3]).argmax() for each in features] == [0, 1, 2, 3, 4]
