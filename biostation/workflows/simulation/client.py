"""A simulated person, who answers the station's requests by playing samples."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from biostation.core.samples import Sample
from biostation.edge.station.attendant import Attendant, Request


class Player(Protocol):
    """A simulator, here or in another process."""

    def present(self, sample: Sample) -> None: ...

    @property
    def playing(self) -> bool: ...

    def stop(self) -> None: ...


class SimulatedPerson(Attendant):
    """`beside` hears every request too, and alone guides the real person at a device that has no player."""

    def __init__(
        self,
        player_of: Callable[[str], Player | None],
        give: Callable[[Request], Sample | None],
        beside: Attendant | None = None,
    ) -> None:
        self._player_of, self._give, self._beside = player_of, give, beside or Attendant()
        self._giving = threading.Lock()  # several devices may ask at once, and `give` need not expect that

    def ask(self, request: Request) -> None:
        if (player := self._player_of(request.device)) is None:
            return self._beside.ask(request)
        self._beside.ask(replace(request, challenge=None))  # simulated eyes need no screen
        with self._giving:
            sample = self._give(request)
        return None if sample is None else player.present(sample)

    def begin(self, request: Request) -> None:
        if self._player_of(request.device) is None:
            self._beside.begin(request)

    def finished(self, request: Request) -> bool:
        player = self._player_of(request.device)
        return not player.playing if player else self._beside.finished(request)

    def thank(self, request: Request) -> None:
        if player := self._player_of(request.device):
            player.stop()
        self._beside.thank(request)
