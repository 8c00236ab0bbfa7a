"""Notices when another person takes the client's place."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.samples import Arrays, Sample
from biostation.edge.modalities import TRAITS
from biostation.edge.sessions.messages import Ending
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
def watching_faces(desk: SupervisedDesk, models: ModelStore, stop: Callable[[Ending], None]) -> Iterator[None]:
    """A session that begins under a working camera does not go on without it."""
    working = [h.device for h in desk.health().values() if h.trait == "face" and h.state is DeviceState.READY]
    latest: deque[Sample] = deque(maxlen=1)
    done = threading.Event()

    def watch(camera: str) -> None:
        memory = FaceMemory(models)
        try:
            while not done.wait(GLANCE_EVERY_S):
                if desk.health()[camera].state is not DeviceState.READY:
                    return stop(Ending.DEVICE_FAULT)
                if latest and memory.has_changed(latest.pop()):
                    return stop(Ending.FACE_CHANGED)
        except Exception:
            stop(Ending.STATION_FAULT)
            raise

    with ExitStack() as taps:
        taps.callback(done.set)
        if working:
            taps.enter_context(desk.tap(working[0], latest.append))
            threading.Thread(target=watch, args=working[:1], name="face watch", daemon=True).start()
        yield
