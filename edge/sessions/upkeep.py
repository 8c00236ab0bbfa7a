"""What the station does between requests."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

from biostation.core.errors import InputError, VaultError
from biostation.edge.sessions.outbox import Outbox
from biostation.edge.sessions.turns import STOP_WAIT_S, Turns
from biostation.edge.station.health import DeviceState
from biostation.edge.station.slots import delete_retired_slots
from biostation.edge.station.supervision import SupervisedDesk
from biostation.edge.vault import Vault

ROUND_EVERY_S = 0.25


class Upkeep:
    """Reports each device's change of state, and carries erasures to the vein units while the desk is free."""

    def __init__(
        self, vault: Vault, desk: SupervisedDesk, outbox: Outbox, turns: Turns, on_change: Callable[[], None]
    ) -> None:
        self._desk, self._outbox, self._turns, self._on_change = desk, outbox, turns, on_change
        self._delete_slots = partial(delete_retired_slots, desk, vault, desk.drivers)
        self._reported: dict[str, DeviceState] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="upkeep", daemon=True)
        self.last_round_s = time.monotonic()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(STOP_WAIT_S)

    def _run(self) -> None:
        while not self._closing.wait(ROUND_EVERY_S):
            with suppress(VaultError, InputError):  # tried again in the next round
                self._report_changes()
                self._turns.if_free(self._delete_slots)
            self.last_round_s = time.monotonic()

    def _report_changes(self) -> None:
        for health in self._desk.health().values():
            if health.state not in (self._reported.get(health.device), DeviceState.STARTING):
                self._outbox.add_health(health)
                self._reported[health.device] = health.state
                self._on_change()
