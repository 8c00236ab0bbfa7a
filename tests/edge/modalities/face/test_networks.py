import cv2
import numpy as np
import pytest

from biostation.edge.modalities.face.alignment import align
from biostation.edge.modalities.face.yunet_network import YuNetNetwork
from biostation.simulators.people.face import face

NO_CONFIG = np.empty(0, np.uint8)


@pytest.mark.parametrize("size", [(320, 120), (201, 77)])
def test_yunet_finds_what_opencv_finds(sface, size):
    pair = cv2.resize(np.hstack([face(0, 0).pixels, face(1, 0).pixels]), size, interpolation=cv2.INTER_AREA)
    _, expected = cv2.FaceDetectorYN.create("onnx", sface.background["yunet"], NO_CONFIG, size, 0.5).detect(pair)
    landmarks, scores = zip(*YuNetNetwork(sface.background["yunet"]).detect(pair, 0.5), strict=True)
    assert len(scores) == 2
    np.testing.assert_allclose(scores, expected[:, 14], atol=1e-4)
    np.testing.assert_allclose(np.reshape(landmarks, (2, 10)), expected[:, 4:14], atol=1e-2)


def test_sface_gives_opencvs_embedding(sface):
    pixels = face(0, 0).pixels
    aligned = align(pixels, sface.locate(pixels))
    expected = cv2.FaceRecognizerSF.create("onnx", sface.background["sface"], NO_CONFIG).feature(aligned.pixels)[0]
    np.testing.assert_allclose(sface.embed(aligned), expected, atol=1e-3)
