"""Drivers whose real selves are in other processes."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

from biostation.core.errors import TryAgain
from biostation.core.samples import Sample, UnitAnswer
from biostation.drivers import Chunk, Driver
from biostation.drivers.driver import Poll
from biostation.drivers.hosting.channel import Target
from biostation.drivers.slot_unit import SlotUnit
from biostation.drivers.tap import Event
from biostation.edge.station.supervision.audience import Feed
from biostation.edge.station.supervision.process import Answer, DeviceProcess
from biostation.edge.station.supervision.supervisor import Supervisor

QUESTION_CHECK_S = 0.02


class _Reading(threading.local):
    """Each thread has its own, so that the end of an abandoned capture cannot disturb the next."""

    source: tuple[Feed, DeviceProcess] | None = None


class StandIn(Driver):
    """`twin` is the same driver, never opened, for what is known without the device."""

    def __init__(self, twin: Driver, supervisor: Supervisor) -> None:
        super().__init__(twin.settings)
        self.trait = twin.trait  # type: ignore[misc]  # one class stands in for every trait
        self.longest_silence_s = twin.longest_silence_s
        self._twin = twin
        self._supervisor = supervisor
        self._reading = _Reading()

    @property
    def device_model(self) -> str:  # type: ignore[override]
        return self._supervisor.condition.device_model

    @property
    def battery_percent(self) -> int | None:  # type: ignore[override]
        return self._supervisor.condition.health.battery_percent

    @property
    def serial_number(self) -> str | None:  # type: ignore[override]
        return told.serial_number if (told := self._supervisor.condition.description) else None

    @property
    def native_rate_hz(self) -> float | None:  # type: ignore[override]
        return told.native_rate_hz if (told := self._supervisor.condition.description) else None

    def tapped(self) -> list[Event]:
        return cast(list[Event], self._supervisor.ready_process().call(Target.STREAM, "tapped").result())

    def _connect(self, resources: ExitStack) -> Poll:
        raise TypeError("Only the device's own process connects")

    def read_log(self, path: Path) -> Sample:
        return self._twin.read_log(path)

    def open(self) -> None:
        self._supervisor.condition.require_ready()

    def close(self) -> None:
        """Ends this thread's stream. The device stays open."""
        if source := self._reading.source:
            self._reading.source = None
            self._supervisor.dismiss(source[0])

    def read(self, timeout_s: float) -> Chunk | None:
        feed, _ = self._source()
        return feed.read(timeout_s)

    def catch_up(self) -> None:
        _, process = self._source()
        process.call(Target.STREAM, "catch_up").result()

    def drop_stale(self) -> None:
        self.close()
        feed, process = self._source()
        process.call(Target.STREAM, "drop_stale").result()
        feed.start_now()

    def _source(self) -> tuple[Feed, DeviceProcess]:
        self._reading.source = self._reading.source or self._supervisor.open_feed()
        return self._reading.source


class SlotUnitStandIn(StandIn, SlotUnit):
    """A unit may be deaf while it awaits a finger, so an interrupted question runs on, and its answer is dropped."""

    _twin: SlotUnit
    _interruptions = 0
    _last_question: Answer | None = None

    @property
    def unit(self) -> str:
        return self._twin.unit

    @property
    def capacity(self) -> int:
        return self._twin.capacity

    def enrol(self, slot: int, on_ready: Callable[[], None]) -> UnitAnswer:
        def forget(answer: Future[Any], process: DeviceProcess) -> None:
            if not answer.exception():
                process.call(Target.UNIT, "delete", slot)

        return self._ask("enrol", slot, on_ready, forget)

    def verify(self, slot: int, on_ready: Callable[[], None]) -> UnitAnswer:
        return self._ask("verify", slot, on_ready, lambda *_: None)

    def delete(self, slot: int) -> None:
        self._supervisor.ready_process().call(Target.UNIT, "delete", slot).result()

    def interrupt(self) -> None:
        self._interruptions += 1

    def _ask(
        self,
        question: str,
        slot: int,
        on_ready: Callable[[], None],
        if_abandoned: Callable[[Future[Any], DeviceProcess], None],
    ) -> UnitAnswer:
        interruptions = self._interruptions
        if self._last_question:
            self._await(self._last_question, interruptions)
        process = self._supervisor.ready_process()
        answer = self._last_question = process.call(Target.UNIT, question, slot, prompts=True)
        try:
            self._await(answer, interruptions, or_prompt=True)
            if answer.prompted:
                on_ready()
            self._await(answer, interruptions)
        except BaseException:
            answer.add_done_callback(lambda late: if_abandoned(late, process))
            raise
        return cast(UnitAnswer, answer.result())

    def _await(self, answer: Answer, interruptions: int, *, or_prompt: bool = False) -> None:
        while self._interruptions == interruptions:
            if (or_prompt and answer.prompted) or wait([answer], QUESTION_CHECK_S).done:
                return
        raise TryAgain(f"The question to the {self.device_model} was interrupted", "Lift your finger.")


def stand_in_for(twin: Driver, supervisor: Supervisor) -> StandIn:
    return (SlotUnitStandIn if isinstance(twin, SlotUnit) else StandIn)(twin, supervisor)
