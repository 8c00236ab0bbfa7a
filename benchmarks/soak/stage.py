"""The station's own process: the unmodified service on a rig, which obeys orders from the process that started it."""

import json
import os
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.soak.gauges import Stopwatch, Streaming, stream_everything
from biostation.core.samples import Sample
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.station.health import DeviceHealth
from biostation.edge.verifier.home import Home
from biostation.simulators.stage import SCENE_NAME, STAGE_NAME, Scene
from biostation.workflows.demo.cast import SyntheticPerson
from biostation.workflows.demo.visitors import Visitor
from biostation.workflows.rig import Rig
from biostation.workflows.service import Service, running
from biostation.workflows.service.journal import start_logging

_true_time_ns = time.time_ns


@dataclass(frozen=True)
class Setting:
    home: Path
    drivers: tuple[str, ...]
    speed: float
    frame_rate_hz: int | None = None


class LastingRig(Rig):
    """Real devices outlive the station: a unit keeps its slots, and a plug that is out stays out."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting.drivers, setting.speed, frame_rate_hz=setting.frame_rate_hz)
        for left in set(self.stage.home.parent.glob(f"biostation-*/{STAGE_NAME}")) - {self.stage.folder}:
            for slots in left.glob("*.slots"):
                slots.replace(self.stage.folder / slots.name)
            with suppress(FileNotFoundError):
                scene = Scene.model_validate(json.loads((left / SCENE_NAME).read_bytes()))
                self.stage.change(faults=scene.faults)
                (left / SCENE_NAME).unlink()


class Stage(Attendant):
    """It plays the person at the desk. Its other public methods are the orders."""

    service: Service

    def __init__(self, setting: Setting) -> None:
        self.rig = LastingRig(setting)
        self._person = self.rig.person(self._give)
        self._asked: Counter[str] = Counter()
        self._capturing: dict[str, Request] = {}
        self._unfinished: list[Request] = []
        self._stopwatch: Stopwatch | None = None

    def ask(self, request: Request) -> None:
        self._asked[request.device] += 1
        self._capturing[request.device] = request
        self._person.ask(request)

    def finished(self, request: Request) -> bool:
        return self._person.finished(request)

    def thank(self, request: Request) -> None:
        """The wait for the rest of a recording is the simulator's time, so a timed session leaves it for later."""
        self._capturing.pop(request.device, None)
        if self._stopwatch:
            self._unfinished.append(request)
        else:
            self._person.thank(request)

    def seat(self, person: int, first_sample: int) -> None:
        while self._unfinished:
            self._person.thank(self._unfinished.pop())
        self._visitor = Visitor(SyntheticPerson(person), first_sample)

    def capturing(self) -> list[str]:
        return list(self._capturing)

    def take_captures(self) -> Counter[str]:
        """How often each device was asked since the last call."""
        asked, self._asked = self._asked, Counter()
        return asked

    def inject(self, device: str, fault: str) -> None:
        self.rig.inject(device, fault)

    def restore(self, device: str) -> None:
        self.rig.restore(device)

    def health(self) -> dict[str, DeviceHealth]:
        return self.rig.health()

    def outbox_depth(self) -> int:
        return len(self.service.reception.outbox)

    def set_clock(self, ahead_s: float) -> None:
        """Only this process's clock functions are replaced. The computer's clock is left alone."""

        class Stepped(datetime):
            @classmethod
            def now(cls, tz: tzinfo | None = None) -> datetime:  # type: ignore[override]
                return datetime.now(tz) + timedelta(seconds=ahead_s)

        time.time_ns = lambda: _true_time_ns() + round(ahead_s * 1e9)
        time.time = lambda: time.time_ns() / 1e9
        for name, module in list(sys.modules.items()):
            if name.startswith("biostation.") and isinstance(vars(module).get("datetime"), type):
                vars(module)["datetime"] = Stepped

    def start_stopwatch(self) -> None:
        self._stopwatch = Stopwatch(self.service.reception)

    def laps(self) -> list[tuple[str, float]]:
        return self._stopwatch.laps if self._stopwatch else []

    def stream(self, seconds: float) -> Streaming:
        return stream_everything(self.rig, seconds)

    def _give(self, request: Request) -> Sample:
        return self._visitor(request)


def _obey(stage: Stage, control: Connection) -> None:
    """The station stops when the channel closes, so it never outlives its soak."""
    try:
        control.send(stage.service.console.url)
        with suppress(EOFError, ConnectionError):
            while True:
                order, arguments = control.recv()
                control.send(getattr(stage, order)(*arguments))
    finally:
        os.kill(os.getpid(), signal.SIGTERM)


def main(control: Connection) -> None:
    start_logging()
    setting, seated = control.recv()
    home, stage = Home.open(setting.home), Stage(setting)
    stage.seat(*seated)
    with home.vault, running(home, stage.rig, person=stage) as stage.service:
        stage.service.serve_forever(threading.Thread(target=_obey, args=(stage, control), daemon=True).start)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
