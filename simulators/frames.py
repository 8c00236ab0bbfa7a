"""A camera that sees an empty scene, then someone who keeps still, then the empty scene again."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from biostation.core.settings.simulator import SimulatorSettings
from biostation.simulators.simulator import Simulator

RATE_HZ = 6  # low, so that an idle camera costs little
FRAMES_BEFORE, FRAMES_AFTER = 1, 2  # once those after are sent, the link holds no more of the person
SHOWN_S = 3
SHOWN_FRAMES_AT_FULL_SPEED = 4


class FrameSimulator(Simulator[NDArray[Any]]):
    rate_hz = RATE_HZ
    period_s = 1 / RATE_HZ

    def configure(self, settings: SimulatorSettings) -> None:
        super().configure(settings)
        self.set_rate(settings.frame_rate_hz or RATE_HZ)

    def set_rate(self, rate_hz: int) -> None:
        """Before it is plugged in."""
        self.rate_hz, self.period_s = rate_hz, 1 / rate_hz

    @abstractmethod
    def _scene(self, sample: Any) -> NDArray[Any]:
        """The frame that shows this recording."""

    def _script(self, sample: Any) -> Iterable[tuple[float, NDArray[Any]]]:
        shown = SHOWN_FRAMES_AT_FULL_SPEED if math.isinf(self.speed) else SHOWN_S * self.rate_hz
        frames = [self._rest()] * FRAMES_BEFORE + [self._scene(sample)] * shown + [self._rest()] * FRAMES_AFTER
        return [(index / self.rate_hz, frame) for index, frame in enumerate(frames)]
