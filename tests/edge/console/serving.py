"""A console with accounts, on a running station or on a desk that a test scripts."""

from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx

from biostation.edge.console import Console
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.messages import DeskState, SessionView
from biostation.edge.station.health import DeviceHealth
from biostation.workflows.throwaway import throwaway_home
from tests.running_station import FREE_PORTS

PASSWORD = "correct horse battery"
PATIENCE_S = 120  # only keeps a failure from hanging


def console_on(reception, **more):
    return Console(reception, **{"metrics": lambda: b"up 1\n", "health": lambda: (True, {"serving": True})} | more)


def client_of(console, path="", **more):
    return httpx.Client(base_url=console.url + path, timeout=PATIENCE_S, trust_env=False, **more)


@contextmanager
def signed_in(console, name):
    with client_of(console, "/operator") as http:
        http.post("/sign-in", json={"name": name, "password": PASSWORD}).raise_for_status()
        yield http


def refusal(answer):
    problem = answer.json()
    assert set(problem) == {"code", "cause", "remedy"}
    return answer.status_code, problem["code"]


def session(**more):
    usual = {"reference": "r-4711", "kind": "verify", "client": "Ada Example", "requested_by": "maria"}
    return SessionView(**usual | {"channel": "screen", "started_at": "2031-01-01T09:00:00+00:00"} | more)


@dataclass
class ScriptedReception:
    """Its own desk. It holds any state still, which a real session passes through in a moment."""

    home: object
    now: DeskState = field(default_factory=DeskState)
    taps: dict = field(default_factory=dict)

    def __post_init__(self):
        self.accounts, self.desk = Accounts(self.home.vault), self

    def state(self):
        return self.now

    def health(self):
        return {
            "pen": DeviceHealth(device="pen", driver="neo-pen", trait="signature", state="asleep", battery_percent=37)
        }

    @contextmanager
    def tap(self, device, listener):
        self.taps[device] = listener
        yield
        if self.taps.get(device) is listener:
            del self.taps[device]


@contextmanager
def scripted(config=FREE_PORTS):
    with throwaway_home(config) as home:
        yield ScriptedReception(home)
