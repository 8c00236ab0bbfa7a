"""All that the client's screen is ever told, as lines of JSON: no name, no reference, no reason and no score."""

import asyncio
import itertools
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from biostation.edge.console.previews import PREVIEWED_TRAITS, Previewer
from biostation.edge.console.server import Console
from biostation.edge.sessions.messages import Step
from biostation.edge.sessions.reception import Reception

BUSY_CHECK_S = 0.02  # the gaze dot is at most this late
IDLE_CHECK_S = 0.1
HEARTBEAT_S = 1.0  # a screen that misses a few of these clears itself


@dataclass(frozen=True)
class _Turn:
    """One asking for one trait. A new try is a new turn, and begins with an empty preview."""

    step: Step
    number: int
    previewer: Previewer
    tap: ExitStack


class ClientFeed:
    """One screen's view of the desk. A device is tapped only while the client is being asked for its trait."""

    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._turns: dict[str, _Turn] = {}
        self._numbers = itertools.count(1)

    def look(self) -> tuple[dict[str, Any], dict[int, Any]]:
        """The scene, and what is new in each turn's preview."""
        state = self._reception.state()
        self._follow([step for step in state.steps if step.state == "asked"])
        scene = {
            "kind": state.session and state.session.kind,
            "outcome": state.session and state.session.outcome,
            "steps": [self._described(step) for step in state.steps],
            "dot": state.dot,
        }
        return scene, {turn.number: news for turn in self._turns.values() if (news := turn.previewer.take())}

    def close(self) -> None:
        self._follow([])

    def _follow(self, asked: Sequence[Step]) -> None:
        # By identity, since a second try can equal the first in every field.
        for trait, turn in list(self._turns.items()):
            if not any(step is turn.step for step in asked):
                self._turns.pop(trait).tap.close()
        for step in asked:
            if step.trait not in self._turns:
                turn = self._turns[step.trait] = _Turn(step, next(self._numbers), Previewer(), ExitStack())
                if step.trait in PREVIEWED_TRAITS:
                    turn.tap.enter_context(self._reception.desk.tap(step.device, turn.previewer))

    def _described(self, step: Step) -> dict[str, Any]:
        described = step.model_dump(exclude={"device"})
        if step.state == "asked":
            described["turn"] = self._turns[step.trait].number
        elif step.state == "wake":
            described["battery_percent"] = self._reception.desk.health()[step.device].battery_percent
        return described


async def feed_lines(console: Console) -> AsyncGenerator[bytes, None]:
    told, told_s = None, 0.0
    with closing(ClientFeed(console.reception)) as feed:
        while not console.closing.is_set():
            scene, previews = feed.look()
            if previews or scene != told or time.monotonic() - told_s > HEARTBEAT_S:
                told, told_s = scene, time.monotonic()
                yield to_json({"scene": scene, "previews": previews}, inf_nan_mode="null") + b"\n"
            await asyncio.sleep(BUSY_CHECK_S if scene["kind"] else IDLE_CHECK_S)
