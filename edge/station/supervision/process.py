"""One life of a device's process, as the station sees it."""

import itertools
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import psutil

from biostation.core.errors import DeviceError
from biostation.drivers.hosting.channel import BROKEN, Call, Channel, Prompt, Reply, Target
from biostation.drivers.hosting.host import FAREWELL_S


class Answer(Future[Any]):
    prompted = False


class DeviceProcess:
    """No call outlives it: each gets its reply or the error that ended the process."""

    def __init__(self, system: psutil.Process, end: socket.socket) -> None:
        self.system = system
        self.channel = Channel(end)
        self._numbers = itertools.count()
        self._calling = threading.Lock()
        self._awaited: dict[int, Answer] = {}
        self._ended_by: DeviceError | None = None

    def tell(self, message: object) -> None:
        try:
            self.channel.send(message)
        except OSError:
            self.channel.hang_up()  # half a message may have gone out

    def call(self, target: Target, method: str, *arguments: object, prompts: bool = False) -> Answer:
        answer = Answer()
        with self._calling:
            if self._ended_by:
                answer.set_exception(self._ended_by)
                return answer
            number = next(self._numbers)
            self._awaited[number] = answer
        self.tell(Call(number, target, method, arguments, prompts))
        return answer

    def next_news(self, patience_s: float) -> object:
        """The next message that belongs to no call. Raises TimeoutError, or another of `BROKEN`."""
        if self.channel.socket.gettimeout() != patience_s:
            self.channel.socket.settimeout(patience_s)
        while True:
            match message := self.channel.receive():
                case Prompt(number):
                    self._awaited[number].prompted = True
                case Reply(number, value, None):
                    self._awaited.pop(number).set_result(value)
                case Reply(number, _, error):
                    self._awaited.pop(number).set_exception(error)
                case _:
                    return message

    def end(self, reason: DeviceError) -> None:
        """Only the thread that takes the news may call this."""
        with self._calling:
            self._ended_by, awaited, self._awaited = reason, self._awaited, {}
        for answer in awaited.values():
            answer.set_exception(reason)
        self.channel.hang_up()
        with suppress(*BROKEN):  # at once if it has hung or died
            self.channel.socket.settimeout(FAREWELL_S)
            while True:
                self.channel.receive()
        self.kill()
        self.channel.close()

    def kill(self) -> None:
        with suppress(psutil.Error):
            self.system.kill()
