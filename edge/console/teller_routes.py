"""What an application may ask. The operator's screen uses the same routes under its own prefix."""

import asyncio
import time
from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, Self

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool

from biostation.core.errors import InputError
from biostation.core.validation import Strict
from biostation.edge.console.access import Calling, Here
from biostation.edge.console.visitors import Visitors
from biostation.edge.sessions.messages import (
    EnrolmentStatus,
    EnrolRequest,
    Name,
    Reference,
    SessionView,
    VerifyRequest,
)

LONGEST_WAIT_S = 60
CHECK_EVERY_S = 0.02

router = APIRouter()


class SessionNamed(Strict):
    reference: Reference


class ClientNamed(Strict):
    client: Name


class PublicKey(Strict):
    station: str
    key_id: str
    public_key_pem: str


@router.post("/verifications", status_code=HTTPStatus.ACCEPTED)
def start_verification(request: VerifyRequest, console: Here, caller: Calling) -> SessionView:
    """Returns at once. The same request again gives the same session."""
    return console.reception.verify(request, caller)


@router.post("/enrolments", status_code=HTTPStatus.ACCEPTED)
def start_enrolment(request: EnrolRequest, console: Here, caller: Calling) -> SessionView:
    """Returns at once. The same request again gives the same session."""
    if caller.channel == "screen":  # an operator vouches for an ID in their own name only
        request = request.model_copy(update={"operator": None})
    return console.reception.enrol(request, caller)


@router.get("/session")
async def get_session(
    reference: Annotated[Reference, Query()],
    console: Here,
    caller: Calling,
    wait_s: Annotated[float, Query(ge=0, le=LONGEST_WAIT_S)] = 0,
) -> SessionView:
    """A session with its signed result and ruling, as soon as it has finished or `wait_s` have passed."""
    deadline_s = time.monotonic() + wait_s
    view = await run_in_threadpool(console.reception.session, reference, caller)
    while view.state == "running" and time.monotonic() < deadline_s and not console.closing.is_set():
        await asyncio.sleep(CHECK_EVERY_S)
        if console.reception.state().session != view:  # the vault is left alone while the session runs
            view = await run_in_threadpool(console.reception.session, reference, caller)
    return view


@router.post("/cancel")
def cancel(request: SessionNamed, console: Here, caller: Calling) -> SessionView:
    """A session that was decided first keeps its result."""
    return console.reception.cancel(request.reference, caller)


@router.post("/enrolment-status")
def get_enrolment_status(request: ClientNamed, console: Here, caller: Calling) -> EnrolmentStatus:
    """It changes nothing. It is a POST so that no client's name stands in a URL."""
    return console.reception.enrolment_status(request.client, caller)


@router.get("/public-key")
def get_public_key(console: Here) -> PublicKey:
    """The Ed25519 key that signs the results."""
    signer, station = console.reception.signer, console.reception.home.config.name
    return PublicKey(station=station, key_id=signer.key_id, public_key_pem=signer.public_key_pem)


class VisitorNamed(Strict):
    current: Name


class VisitorChoice(VisitorNamed):
    choices: Sequence[str]

    @classmethod
    def of(cls, visitors: Visitors) -> Self:
        return cls(current=visitors.current, choices=visitors.choices)


def demo_router(visitors: Visitors) -> APIRouter:
    demo = APIRouter(prefix="/demo")

    @demo.get("/visitor")
    def get_visitor() -> VisitorChoice:
        """Who stands at the simulated desk."""
        return VisitorChoice.of(visitors)

    @demo.put("/visitor")
    def set_visitor(request: VisitorNamed) -> VisitorChoice:
        if request.current not in visitors.choices:
            raise InputError(f"No visitor is called {request.current!r}", f"Use one of: {'; '.join(visitors.choices)}.")
        visitors.current = request.current
        return VisitorChoice.of(visitors)

    return demo
