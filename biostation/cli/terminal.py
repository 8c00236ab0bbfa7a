"""Guides the person from a terminal."""

from biostation.cli.output import warn
from biostation.edge.station.desk import Attendant, Request


class TerminalAttendant(Attendant):
    def ask(self, request: Request) -> None:
        count = f" ({request.number} of {request.total})" if request.total > 1 else ""
        warn(f"{request.hint or request.prompt}{count}")
