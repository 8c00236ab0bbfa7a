"""Gazepoint Control's server, on loopback."""

import itertools
import random
import socket
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, TypeAlias

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Floats, GazeTrace
from biostation.core.settings.simulator import FaultKind
from biostation.drivers.gazepoint.messages import Message, MessageReader
from biostation.simulators.faults import STREAM_FAULTS
from biostation.simulators.listener import Listener
from biostation.simulators.simulator import REST_AFTER_S, REST_BEFORE_S, Simulator

HOST = "127.0.0.1"
RATE_HZ = 60
SCREEN_PX = (1920, 1080)
FIRST_NUMBER, FIRST_TIME_S = 43_333, 712.0  # the server ran before the driver came
LONGEST_RECORDING_S = 3600
FACTS = {
    "PRODUCT_ID": {"VALUE": "GP3 (simulated)", "BUS": "USB2", "RATE": str(RATE_HZ)},
    "SCREEN_SIZE": {"X": "0", "Y": "0", "WIDTH": str(SCREEN_PX[0]), "HEIGHT": str(SCREEN_PX[1])},
}

Look: TypeAlias = list[float] | None  # fractions of the screen; None while no eyes are seen


class GazepointSimulator(Simulator[Look]):
    """Plays a recording at its own sample times, with invalid records in its gaps. It splits its data anywhere."""

    plays = GazeTrace
    period_s = 1 / RATE_HZ
    possible_faults = STREAM_FAULTS - {FaultKind.SATURATE}

    def __init__(self, speed: float = 1.0) -> None:
        super().__init__(speed)
        with socket.create_server((HOST, 0)) as free:
            self._port = free.getsockname()[1]

    @property
    def settings(self) -> Mapping[str, object]:
        return {"host": HOST, "port": self._port}

    def restart_time(self) -> None:
        """As a calibration does."""
        self._zero_s = self._clock_s

    def _plug_in(self, resources: ExitStack) -> None:
        self._random = random.Random(self.seed)
        self._numbers = itertools.count(FIRST_NUMBER)
        self._zero_s = -FIRST_TIME_S
        self._look = [0.5, 0.5]
        self._switched_on: set[str] = set()
        server = socket.create_server((HOST, self._port))
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._listener = Listener(server, self._start_afresh, self._hear)
        resources.callback(self._listener.close)

    def _start_afresh(self) -> list[bytes]:
        """The server sends no greeting."""
        self._reader, self._switched_on = MessageReader(), set()
        return []

    def _hear(self, data: bytes) -> None:
        """Each answer is followed by a bare line."""
        self._send([self._obey(question).encode() + b"\r\n" for question in self._reader.feed(data)])

    def _obey(self, question: Message) -> Message:
        subject = question.values.get("ID", "")
        facts = {**FACTS, "SERIAL_ID": {"VALUE": self.serial or "0"}}
        if subject in facts:
            return Message("ACK", {"ID": subject, **facts[subject]})
        if question.tag != "SET" or not subject.startswith("ENABLE_SEND_"):
            return Message("NACK", {"ID": subject})
        switch = self._switched_on.add if question.values.get("STATE") == "1" else self._switched_on.discard
        switch(subject.removeprefix("ENABLE_SEND_"))
        return Message("ACK", question.values)

    def _script(self, sample: GazeTrace) -> Iterable[tuple[float, Look]]:
        if not len(sample.time_s) or not np.ptp(sample.time_s) < LONGEST_RECORDING_S:
            raise InputError("The recording is empty or longer than an hour", "Present another one.")
        seen_s = REST_BEFORE_S + (sample.time_s - sample.time_s[0])
        looks: list[tuple[float, Look]] = list(
            zip(seen_s.tolist(), (sample.position_px / SCREEN_PX).tolist(), strict=True)
        )
        return sorted([*looks, *((time_s, None) for time_s in _unseen_s(seen_s).tolist())], key=lambda each: each[0])

    def _rest(self) -> Look:
        return None

    def _altered(self, reading: Look, change: Callable[[Any], Any]) -> Look:
        if reading is None:
            return None
        return list(change(GazeTrace(np.zeros(1), np.array([reading]) * SCREEN_PX)).position_px[0] / SCREEN_PX)

    def _encode(self, reading: Look, clock_s: float) -> bytes:
        self._look = reading or self._look  # an invalid record carries stale numbers
        number, values = next(self._numbers), {}
        if "COUNTER" in self._switched_on:
            values["CNT"] = str(number)
        if "TIME" in self._switched_on:
            values["TIME"] = f"{clock_s - self._zero_s:.5f}"
        if "POG_BEST" in self._switched_on:
            values.update(BPOGX=f"{self._look[0]:.5f}", BPOGY=f"{self._look[1]:.5f}", BPOGV="1" if reading else "0")
        return Message("REC", values).encode() if "DATA" in self._switched_on else b""

    def _send(self, packets: list[bytes]) -> None:
        if data := b"".join(packets):
            cut = self._random.randrange(len(data))
            self._listener.write([data[:cut], data[cut:]])


def _unseen_s(seen_s: Floats) -> Floats:
    """The tracker's beats before, between and after the readings: those that have no reading within one beat."""
    beats_s = np.arange(0, seen_s[-1] + REST_AFTER_S, 1 / RATE_HZ)
    near = np.searchsorted(seen_s, beats_s + 1 / RATE_HZ) - np.searchsorted(seen_s, beats_s - 1 / RATE_HZ)
    return np.extract(near == 0, beats_s)
