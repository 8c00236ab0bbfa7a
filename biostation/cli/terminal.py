"""Guides the person from a terminal."""

import shutil
import sys
import time

from biostation.cli.output import warn
from biostation.core.errors import DeviceError, Fault
from biostation.edge.station.attendant import Attendant, Request

OWN_SCREEN, USUAL_SCREEN = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"


class TerminalAttendant(Attendant):
    """It draws the gaze challenge's dot in the window, which should fill the tracked screen."""

    def __init__(self) -> None:
        self._challenge_began_s: float | None = None
        self._drawn = ""

    def ask(self, request: Request) -> None:
        if request.challenge and not sys.stderr.isatty():
            remedy = "Run the command in a terminal on the tracked screen."
            raise DeviceError(Fault.ABSENT, "There is no terminal in which to show the gaze dot", remedy)
        count = f" ({request.number} of {request.total})" if request.total > 1 else ""
        warn(f"{request.hint or request.prompt}{count}")

    def begin(self, request: Request) -> None:
        self._challenge_began_s, self._drawn = time.monotonic(), ""
        _write(OWN_SCREEN)

    def finished(self, request: Request) -> bool:
        """The capture asks this many times a second, which is what moves the dot."""
        if request.challenge and self._challenge_began_s is not None:
            [(x, y)] = request.challenge.position_at(time.monotonic() - self._challenge_began_s)
            columns, rows = shutil.get_terminal_size()
            drawing = f"\x1b[2J\x1b[{int(y * rows) + 1};{int(x * columns) + 1}H\x1b[7m  \x1b[0m"
            if drawing != self._drawn:
                _write(drawing)
                self._drawn = drawing
        return False

    def thank(self, request: Request) -> None:
        if self._challenge_began_s is not None:
            self._challenge_began_s = None
            _write(USUAL_SCREEN)


def _write(codes: str) -> None:
    print(codes, end="", file=sys.stderr, flush=True)
