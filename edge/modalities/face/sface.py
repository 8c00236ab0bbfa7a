"""The neural matcher: YuNet finds the face and SFace describes it. Its background is their two ONNX files."""

from functools import cached_property

from biostation.core.samples import Floats
from biostation.edge.modalities.face.alignment import AlignedFace, Pixels, to_colour
from biostation.edge.modalities.face.embedding import EmbeddingMatcher
from biostation.edge.modalities.face.sface_network import SFaceNetwork
from biostation.edge.modalities.face.yunet import YuNet


class SFaceMatcher(EmbeddingMatcher):
    name = "face-sface"
    stranger_score = 0.31
    fetched = True

    @cached_property
    def _detector(self) -> YuNet:
        return YuNet(self.background["yunet"])

    @cached_property
    def _network(self) -> SFaceNetwork:
        return SFaceNetwork(self.background["sface"])

    def locate(self, pixels: Pixels) -> Floats:
        return self._detector.locate(pixels)

    def embed(self, face: AlignedFace) -> Floats:
        return self._network.embed(to_colour(face.pixels))
