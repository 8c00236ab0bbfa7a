"""What only the operator's screen asks. The reception checks each scope."""

from dataclasses import asdict
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import Field, StrictBool

from biostation.core.config import STANDARD_ACTIVITIES
from biostation.core.validation import Strict
from biostation.edge.console.access import SIGN_IN_COOKIE, Address, Calling, Here, SignedIn, SignInToken
from biostation.edge.console.teller_routes import ClientNamed, SessionNamed, VisitorChoice
from biostation.edge.sessions.messages import Caller, DeskState, Name, Scope, SessionRecord, SessionView, TriggerRequest

PREFIX = "/operator"
MOST_CLIENTS_LISTED = 50
RECENT_SESSIONS = 5
LONGEST_NOTE = 1000

door = APIRouter()
router = APIRouter()


class Credentials(Strict):
    name: Name
    password: str


class Ruling(SessionNamed):
    approve: bool
    note: Annotated[str, Field(max_length=LONGEST_NOTE)] = ""


class Switch(Strict):
    trait: Name
    enabled: StrictBool


class ClientSearch(Strict):
    text: str = ""
    locked_out_only: bool = False


@door.post("/sign-in", status_code=HTTPStatus.NO_CONTENT)
def sign_in(given: Credentials, response: Response, console: Here, sign_ins: SignedIn, address: Address) -> None:
    token = sign_ins.begin(given.name, given.password, address)
    secure = console.settings.certificate_file is not None
    response.set_cookie(SIGN_IN_COOKIE, token, path=PREFIX, secure=secure, httponly=True, samesite="strict")


@door.post("/sign-out", status_code=HTTPStatus.NO_CONTENT)
def sign_out(response: Response, sign_ins: SignedIn, token: SignInToken = "") -> None:
    sign_ins.end(token)
    response.delete_cookie(SIGN_IN_COOKIE, path=PREFIX)


@router.post("/still-here", status_code=HTTPStatus.NO_CONTENT)
async def still_here() -> None:
    """Like any POST, it puts off the idle time-out."""


@router.get("/overview")
def overview(console: Here, caller: Calling) -> dict[str, Any]:
    reception, config = console.reception, console.reception.home.config
    return {
        "operator": caller.name,
        "scopes": sorted(caller.scopes),
        "activities": list(STANDARD_ACTIVITIES | config.activities),
        "default_activity": config.default_activity,
        "client_screen_url": console.client_screen_url if Scope.DEVICES in caller.scopes else None,
        "visitors": console.visitors and VisitorChoice.of(console.visitors),
        "devices": reception.devices(),
        "warnings": console.warnings(),
        "switched_off": sorted(reception.switched_off),
        "desk": _desk_for(caller, reception.state()),
    }


@router.post("/test-captures", status_code=HTTPStatus.ACCEPTED)
def start_test_capture(request: TriggerRequest, console: Here, caller: Calling) -> SessionView:
    return console.reception.trigger(request, caller)


@router.post("/switch", status_code=HTTPStatus.NO_CONTENT)
def switch(request: Switch, console: Here, caller: Calling) -> None:
    console.reception.configure(request.trait, caller, enabled=request.enabled)


@router.get("/history")
def history(console: Here, caller: Calling) -> list[SessionRecord]:
    return console.reception.history(caller)


@router.get("/record", response_model=None)
def record(reference: Name, console: Here, caller: Calling) -> SessionView:
    """A recent session, with its evidence if the caller may review it."""
    recent = console.reception.history(caller, RECENT_SESSIONS) if Scope.REVIEW in caller.scopes else []
    found = next((each for each in recent if each.reference == reference), None)
    return found or console.reception.session(reference, caller)


@router.get("/referrals")
def referrals(console: Here, caller: Calling) -> list[SessionRecord]:
    return console.reception.referrals(caller)


@router.post("/rulings")
def rule(request: Ruling, console: Here, caller: Calling) -> SessionView:
    return console.reception.rule(request.reference, caller, approve=request.approve, note=request.note or None)


@router.post("/clients")
def find_clients(search: ClientSearch, console: Here, caller: Calling) -> dict[str, Any]:
    reception, text = console.reception, search.text.casefold()
    found = (
        {**asdict(client), "locked_out": reception.enrolment_status(client.name, caller).locked_out}
        for client in reception.clients(caller)
        if text in client.name.casefold()
    )
    wanted = (client for client in found if client["locked_out"] or not search.locked_out_only)
    return {"clients": list(islice(wanted, MOST_CLIENTS_LISTED)), "more": any(wanted)}


@router.post("/unlock", status_code=HTTPStatus.NO_CONTENT)
def unlock(request: ClientNamed, console: Here, caller: Calling) -> None:
    console.reception.unlock(request.client, caller)


@router.post("/erase", status_code=HTTPStatus.NO_CONTENT)
def erase(request: ClientNamed, console: Here, caller: Calling) -> None:
    console.reception.erase(request.client, caller)


def _desk_for(caller: Caller, state: DeskState) -> dict[str, Any] | None:
    """Of someone else's session, only a reviewer learns more than who has the desk."""
    session = state.session
    if session is None:
        return None
    if session.requested_by == caller.name or Scope.REVIEW in caller.scopes:
        return {**session.model_dump(), "steps": state.steps}
    return session.model_dump(include={"kind", "requested_by", "channel", "started_at", "state"})
