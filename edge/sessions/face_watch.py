"""Notices when another person takes the client's place."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import Arrays, Sample
from biostation.edge.modalities import TRAITS
from biostation.edge.station.health import DeviceState
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.verifier.models import ModelStore

GLANCE_EVERY_S = 0.3
STRANGE_GLANCES = 2  # in a row; one could be a blink or a turn of the head


class FaceMemory:
    """The first clear face of a session. It is compared with later ones, and never with a template."""

    def __init__(self, models: ModelStore) -> None:
        self._models = models
        self._first: Arrays | None = None
        self._strange = 0

    def has_changed(self, frame: Sample) -> bool:
        matcher = self._models.default(TRAITS["face"], frame)
        try:
            features = matcher.extract(frame)
        except (TryAgain, SpoofSuspected):
            return False  # people look down to sign, and walk away for their gait
        if features.quality < 1:
            return False
        if self._first is None:
            self._models.keep(matcher)
            self._first = matcher.enrol([features])
            return False
        calibration = self._models.calibrations(matcher.model_id, "any", live=False)[0]
        stranger = calibration.log_likelihood_ratio(matcher.compare([self._first], features)[0]) < 0
        self._strange = self._strange + 1 if stranger else 0
        return self._strange >= STRANGE_GLANCES


@contextmanager
def watching_faces(
    desk: SupervisedDesk, models: ModelStore, on_change: Callable[[], None], on_failure: Callable[[], None]
) -> Iterator[None]:
    latest: deque[Sample] = deque(maxlen=1)
    done = threading.Event()

    def watch() -> None:
        memory = FaceMemory(models)
        try:
            while not done.wait(GLANCE_EVERY_S):
                if latest and memory.has_changed(latest.pop()):
                    on_change()
        except Exception:
            on_failure()  # a session that nobody watches must not go on
            raise

    with ExitStack() as taps:
        taps.callback(done.set)
        if cameras := [health for health in desk.health().values() if health.trait == "face"]:
            camera = min(cameras, key=lambda health: health.state is not DeviceState.READY)
            taps.enter_context(desk.tap(camera.device, latest.append))
            threading.Thread(target=watch, name="face watch", daemon=True).start()
        yield
