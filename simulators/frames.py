"""A camera that sees an empty scene, then someone who keeps still, then the empty scene again."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from biostation.simulators.simulator import Simulator

RATE_HZ = 6  # low, so that an idle camera costs little
FRAMES_BEFORE, FRAMES_AFTER = 1, 2  # once those after are sent, the link holds no more of the person
SHOWN_FRAMES = 3 * RATE_HZ
SHOWN_FRAMES_AT_FULL_SPEED = 4


class FrameSimulator(Simulator[NDArray[Any]]):
    period_s = 1 / RATE_HZ

    @abstractmethod
    def _scene(self, sample: Any) -> NDArray[Any]:
        """The frame that shows this recording."""

    def _script(self, sample: Any) -> Iterable[tuple[float, NDArray[Any]]]:
        shown = SHOWN_FRAMES_AT_FULL_SPEED if math.isinf(self.speed) else SHOWN_FRAMES
        frames = [self._rest()] * FRAMES_BEFORE + [self._scene(sample)] * shown + [self._rest()] * FRAMES_AFTER
        return [(index / RATE_HZ, frame) for index, frame in enumerate(frames)]
