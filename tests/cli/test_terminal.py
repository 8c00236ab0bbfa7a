import sys

import pytest

from biostation.cli.terminal import TerminalAttendant
from biostation.core.errors import DeviceError
from biostation.edge.modalities.gaze.challenge import DotChallenge
from biostation.edge.station.attendant import Request

STILL_DOT = Request("gaze", "tracker", "Follow the dot.", challenge=DotChallenge((), ((0.25, 0.5),)))


def test_the_dot_is_drawn_in_its_place_and_the_screen_is_given_back(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("LINES", "50")
    attendant = TerminalAttendant()
    for step in (attendant.ask, attendant.begin, attendant.finished, attendant.finished, attendant.thank):
        step(STILL_DOT)
    shown = capsys.readouterr().err
    assert shown.startswith("Follow the dot.")
    assert shown.count("\x1b[26;51H") == 1
    assert shown.endswith("\x1b[?1049l")


def test_without_a_terminal_nobody_is_blamed_for_missing_the_dot(capsys):
    with pytest.raises(DeviceError, match="no terminal"):
        TerminalAttendant().ask(STILL_DOT)
