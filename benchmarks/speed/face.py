"""Face: the two hand-made descriptors, and the whole way from a photo to a template."""

import threading
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx
import openvino
from skimage.feature import local_binary_pattern
from skimage.filters import gabor

from benchmarks.accuracy.face import People, read_people, sface_matcher, trials_of
from benchmarks.race import Race
from benchmarks.result import equal_error_of
from biostation.core.samples import Image
from biostation.edge.kernels import gabor_bank, mobilenet
from biostation.edge.kernels import local_histograms as histograms
from biostation.edge.modalities.face import TRAIT, descriptors
from biostation.edge.modalities.face.alignment import SIDE_PX, AlignedFace, align
from biostation.edge.modalities.face.classic import HogLbpMatcher
from biostation.edge.modalities.face.embedding import unit
from biostation.edge.modalities.face.sface import SFaceMatcher
from biostation.edge.modalities.face.yunet_network import CELLS_PX, MOST_OVERLAP
from biostation.edge.modalities.matcher import Features

LEAST_SCORE = 0.6
SFACE_OPERATIONS = 2 * 574e6
HISTOGRAM_OPERATIONS = 40, 9  # for a pixel's gradient and pattern, and for its votes in each window


def races(data: Path) -> Iterator[Race]:
    pixels = TRAIT.read_file(data / "face-orl/s001/01.png").pixels
    face = align(pixels, HogLbpMatcher.shipped().locate(pixels))
    yield _hog_lbp(face)
    yield _gabor(face)
    if sface := sface_matcher():
        yield from _photo_to_template(sface, read_people(data / "face-lfw"))


def _hog_lbp(face: AlignedFace) -> Race:
    """OpenCV has no LBP, and scikit-image no HOG at given points, so the peer is the two together."""
    view, points = descriptors.histogram_view(face.pixels, face.landmarks)
    side = histograms.WINDOW_PX
    window, cell = (side, side), (side // 2, side // 2)
    hog = cv2.HOGDescriptor(
        window, window, cell, cell, histograms.DIRECTIONS, 1, histograms.WINDOW_SIGMA_PX, _signedGradient=True
    )
    corners = histograms.window_corners(view, points).astype(int)
    locations = corners.tolist()
    first_bins = histograms.LBP_SIZE * np.arange(len(points))[:, None, None]

    def ours() -> np.ndarray:
        return np.hstack([histograms.hog_at(view, points), histograms.lbp_at(view, points)])

    def peer() -> np.ndarray:
        bins = histograms.PATTERN_BINS[local_binary_pattern(view, 8, histograms.LBP_RADIUS_PX).astype(np.uint8)]
        windows = np.lib.stride_tricks.sliding_window_view(bins, window)[corners[:, 1], corners[:, 0]]
        counts = np.bincount((windows + first_bins).ravel(), minlength=len(points) * histograms.LBP_SIZE)
        blocks = hog.compute(view, locations=locations)
        return np.hstack([blocks.reshape(len(points), -1), np.sqrt(counts).reshape(len(points), -1) / side])

    cosine = np.sum(unit(ours()) * unit(peer()), axis=1).min()
    assert cosine > 0.99, cosine
    peers = {"OpenCV HOG + scikit-image LBP": peer}
    operations = np.dot(HISTOGRAM_OPERATIONS, [view.size, len(points) * side**2])
    return Race(
        "HOG + LBP at 77 points",
        ours,
        peers,
        2,
        4,
        f"cosine at least {cosine:.3f} at every point",
        [histograms],
        operations,
    )


def _gabor(face: AlignedFace) -> Race:
    view, bank = descriptors.gabor_view(face.pixels), descriptors.gabor_bank()
    angles = np.radians(descriptors.GABOR_ANGLES_DEG)
    filters = [(wavelength, angle) for wavelength in descriptors.GABOR_WAVELENGTHS_PX for angle in angles]
    kernels = [_opencv_gabor_pair(*each) for each in filters]
    factors = [_factors(*pair) for pair in kernels]
    kept = np.s_[:: gabor_bank.STEP_PX, :: gabor_bank.STEP_PX]

    def opencv() -> list[np.ndarray]:
        parts = ([cv2.filter2D(view, -1, k, borderType=cv2.BORDER_CONSTANT)[kept] for k in pair] for pair in kernels)
        return [cv2.magnitude(*pair) for pair in parts]

    def opencv_separable() -> list[np.ndarray]:
        def apply(across: np.ndarray, down: np.ndarray) -> np.ndarray:
            return cv2.sepFilter2D(view, -1, across, down, borderType=cv2.BORDER_CONSTANT)[kept]

        return [
            cv2.magnitude(apply(cos_x, cos_y) - apply(sin_x, sin_y), apply(cos_x, sin_y) + apply(sin_x, cos_y))
            for cos_x, sin_x, cos_y, sin_y in factors
        ]

    def scikit_image() -> list[np.ndarray]:
        return [np.hypot(*gabor(view, 1 / wavelength, angle, mode="constant"))[kept] for wavelength, angle in filters]

    ours = bank.magnitudes(view)
    differences = [np.abs(ours - peer()).max() / ours.max() for peer in (opencv, opencv_separable, scikit_image)]
    assert max(differences[:2]) < 1e-4 and differences[2] < 0.03, differences
    agreement = f"within {differences[0]:.0e} of the peak; scikit-image, whose kernels end sooner, {differences[2]:.0e}"
    peers = {"OpenCV": opencv, "OpenCV, separable": opencv_separable, "scikit-image": scikit_image}
    operations = 4 * len(view) * ours.size * (gabor_bank.STEP_PX + 2)  # a real product down, a complex one across
    return Race(
        "Gabor bank, 14 filters, 64 x 64", lambda: bank.magnitudes(view), peers, 2, 4, agreement, [], operations
    )


def _opencv_gabor_pair(wavelength: float, angle: float) -> list[np.ndarray]:
    sigma = gabor_bank.SIGMA_PER_WAVELENGTH * wavelength
    size = (2 * int(np.ceil(gabor_bank.REACH_SIGMAS * sigma)) + 1,) * 2
    pair = [cv2.getGaborKernel(size, sigma, angle, wavelength, 1, phase, cv2.CV_32F) for phase in (0, np.pi / 2)]
    return [kernel / np.float32(2 * np.pi * sigma**2) for kernel in pair]


def _factors(cosine: np.ndarray, sine: np.ndarray) -> list[np.ndarray]:
    """The row and the column whose product is the complex kernel, each as its real and imaginary part."""
    middle = len(cosine) // 2
    root = np.sqrt(cosine[middle, middle])
    return [line / root for line in (cosine[middle], sine[middle], cosine[:, middle], sine[:, middle])]


class _OpenCvPipeline(SFaceMatcher):
    """The same two files through OpenCV's own classes, taking the most central face."""

    def __init__(self, ours: SFaceMatcher) -> None:
        super().__init__(ours.background)
        self._one_at_a_time = threading.Lock()  # trials run on several threads
        no_config = np.empty(0, np.uint8)
        self._yunet = cv2.FaceDetectorYN.create("onnx", self.background["yunet"], no_config, (0, 0), LEAST_SCORE)
        self._sface = cv2.FaceRecognizerSF.create("onnx", self.background["sface"], no_config)

    def extract(self, sample: Image) -> Features:
        with self._one_at_a_time:
            return Features({"embedding": unit(self._embedding(sample))}, 1)

    def _embedding(self, sample: Image) -> np.ndarray:
        size = sample.pixels.shape[1::-1]
        self._yunet.setInputSize(size)
        crop = self._sface.alignCrop(sample.pixels, _central(self._yunet.detect(sample.pixels)[1], size))
        return self._sface.feature(crop)[0]


class _OpenVinoPipeline(_OpenCvPipeline):
    """The two networks through OpenVINO in float32, compiled beforehand for this size of photo."""

    def __init__(self, ours: SFaceMatcher, photo: Image) -> None:
        super().__init__(ours)
        self._padding = [-side % CELLS_PX[-1] for side in photo.pixels.shape[:2]]
        self._finder = _compiled(self.background["yunet"], *np.add(photo.pixels.shape[:2], self._padding).tolist())
        self._embedder = _compiled(self.background["sface"], SIDE_PX, SIDE_PX)

    def _embedding(self, sample: Image) -> np.ndarray:
        padded = cv2.copyMakeBorder(sample.pixels, 0, self._padding[0], 0, self._padding[1], cv2.BORDER_CONSTANT)
        found, faces = self._finder.infer([cv2.dnn.blobFromImage(padded)], share_inputs=True, share_outputs=True), []
        for cell_px in CELLS_PX:
            kind, presence, boxes, marks = (found[f"{name}_{cell_px}"][0] for name in ("cls", "obj", "bbox", "kps"))
            scores = np.sqrt(kind * presence)
            kept = np.flatnonzero(scores >= LEAST_SCORE)
            cells = np.transpose(np.divmod(kept, padded.shape[1] // cell_px)[::-1])
            sizes = np.exp(boxes[kept, 2:])
            places = np.hstack([cells + boxes[kept, :2] - sizes / 2, sizes, np.tile(cells, 5) + marks[kept]])
            faces.append(np.hstack([places * cell_px, scores[kept]]))
        rows = np.vstack(faces, dtype=np.float32)
        rows = rows[cv2.dnn.NMSBoxes(rows[:, :4].astype(int), rows[:, -1], LEAST_SCORE, MOST_OVERLAP)]
        crop = self._sface.alignCrop(sample.pixels, _central(rows, sample.pixels.shape[1::-1]))
        return self._embedder.infer([cv2.dnn.blobFromImage(crop, swapRB=True)], share_inputs=True)[0][0]


def _central(faces: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return faces[np.linalg.norm(faces[:, :2] + (faces[:, 2:4] - size) / 2, axis=1).argmin()]


def _compiled(onnx_file: np.ndarray, height: int, width: int) -> openvino.InferRequest:
    graph = onnx.load_from_string(onnx_file.tobytes())
    del graph.graph.input[1:]  # the file also lists its weights as inputs
    core = openvino.Core()
    model = core.read_model(graph.SerializeToString())
    model.reshape([1, 3, height, width])
    settings = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "INFERENCE_PRECISION_HINT": "f32"}
    return core.compile_model(model, "CPU", settings).create_infer_request()


def _photo_to_template(ours: SFaceMatcher, people: People) -> Iterator[Race]:
    """Two rows: the runtime for which the networks are published, and the fastest that runs them."""
    photo = next(iter(people.values()))[0]
    our_error = equal_error_of(trials_of(ours, people))
    for name, peer in {"OpenCV": _OpenCvPipeline(ours), "OpenVINO": _OpenVinoPipeline(ours, photo)}.items():
        peer_error = equal_error_of(trials_of(peer, people))
        assert our_error.false_non_matches <= peer_error.false_non_matches + 1, (our_error, peer_error)
        yield Race(
            f"Face, 250 x 250 photo to template, beside {name}",
            lambda: ours.enrol([ours.extract(photo)]),
            {f"{name} YuNet + SFace": lambda peer=peer: peer.enrol([peer.extract(photo)])},
            1,
            2,
            f"EER on face-lfw {our_error.rate:.2%}, {name}'s {peer_error.rate:.2%}",
            [mobilenet],
            SFACE_OPERATIONS,
        )
