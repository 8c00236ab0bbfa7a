"""`demo --serve`: the whole service on simulated devices."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biostation.core.errors import InputError
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.messages import Scope
from biostation.edge.verifier.home import Home
from biostation.workflows.accounts import credential_document
from biostation.workflows.demo.visitors import Visitors
from biostation.workflows.rig import Rig
from biostation.workflows.service import Service, running
from biostation.workflows.service.journal import start_logging
from biostation.workflows.simulation.control import USUAL_DRIVERS
from biostation.workflows.throwaway import throwaway_home

OPERATOR, APPLICATION = "demo", "demo-teller"
CONFIG = """
name = "demo"
[http]
port = 0
[mqtt]
port = 0
"""


@dataclass(frozen=True)
class DemoService:
    service: Service
    operator: str
    password: str
    credential: dict[str, Any]


@contextmanager
def serving_demo(folder: Path | None, speed: float, devices: Sequence[str] = USUAL_DRIVERS) -> Iterator[DemoService]:
    """In a home that is thrown away, or else in the test home `folder`, whose demo accounts are made anew."""
    start_logging()
    with ExitStack() as resources:
        home = Home.open(folder) if folder else resources.enter_context(throwaway_home(CONFIG))
        resources.callback(home.vault.close)
        if home.vault.live:
            raise InputError(f"{home.folder} is a live home", "Leave --home out, or name a test home.")
        rig, visitors = Rig(devices, speed), Visitors(first=secrets.randbelow(2**30))
        service = resources.enter_context(running(home, rig, person=rig.person(visitors), visitors=visitors))
        accounts, password = Accounts(home.vault), secrets.token_urlsafe(9)
        for name in (OPERATOR, APPLICATION):
            with suppress(InputError):
                accounts.revoke(name)
        accounts.add_operator(OPERATOR, "manager", password)
        application = accounts.add_application(APPLICATION, (Scope.VERIFY, Scope.ENROL, Scope.DEVICES, Scope.RECEIVE))
        credential = credential_document(home, application)
        credential["http"]["url"], credential["mqtt"]["port"] = service.console.url, service.mqtt.port
        yield DemoService(service, OPERATOR, password, credential)
