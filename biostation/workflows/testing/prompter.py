"""Speaks to whoever stands at the bench, past pytest's capture of the output."""

import pytest

from biostation.edge.station.attendant import Attendant, Request


class Prompter(Attendant):
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def ask(self, request: Request) -> None:
        self.tell(f"{request.device}: {request.hint or request.prompt} ({request.number} of {request.total})")

    def tell(self, words: str) -> None:
        capture = self._config.pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled():
            print(f"\n{words}", flush=True)
