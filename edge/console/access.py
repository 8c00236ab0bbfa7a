"""Who is calling. Each router is mounted behind one of these checks, and its routes then ask for `Calling`."""

import hmac
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, cast

from fastapi import Cookie, Depends, Header, Request
from fastapi.security import HTTPBasic, HTTPBasicCredentials
from starlette.exceptions import HTTPException

from biostation.core.settings.http import is_loopback
from biostation.edge.console.problems import Rejection
from biostation.edge.console.server import Console
from biostation.edge.console.sign_ins import SignIns
from biostation.edge.sessions.messages import Caller, Code, Refused

CHALLENGE = {"WWW-Authenticate": 'Basic realm="biostation"'}


async def _console(request: Request) -> Console:
    return cast(Console, request.app.state.console)


async def _sign_ins(request: Request) -> SignIns:
    return cast(SignIns, request.app.state.sign_ins)


async def _caller(request: Request) -> Caller:
    return cast(Caller, request.state.caller)


async def _address(request: Request) -> str:
    return request.client.host if request.client else ""


Here = Annotated[Console, Depends(_console)]
SignedIn = Annotated[SignIns, Depends(_sign_ins)]
Calling = Annotated[Caller, Depends(_caller)]
Address = Annotated[str, Depends(_address)]
SIGN_IN_COOKIE = "biostation"
SignInToken = Annotated[str, Cookie(alias=SIGN_IN_COOKIE)]


class _Basic(HTTPBasic):
    async def __call__(self, request: Request) -> HTTPBasicCredentials:  # type: ignore[override]
        """A missing or garbled header is treated like a wrong secret."""
        with suppress(HTTPException):
            if credentials := await super().__call__(request):
                return credentials
        return HTTPBasicCredentials(username="", password="")


def application(
    request: Request, console: Here, given: Annotated[HTTPBasicCredentials, Depends(_Basic(scheme_name="Basic"))]
) -> None:
    try:
        account = console.reception.accounts.authenticate(given.username, given.password, "application")
    except Refused as error:
        raise Rejection(HTTPStatus.UNAUTHORIZED, error.code, error.cause, error.remedy, CHALLENGE) from None
    request.state.caller = account.caller("http")


def operator(request: Request, sign_ins: SignedIn, token: SignInToken = "") -> None:
    request.state.caller = sign_ins.caller(token, active=request.method != "GET")


async def client_screen(console: Here, authorization: Annotated[str, Header()] = "") -> None:
    if not hmac.compare_digest(authorization.encode(), f"Bearer {console.client_token}".encode()):
        raise Refused(
            Code.UNAUTHENTICATED, "This is not the client's screen", "Open the link on the operator's screen."
        )


async def this_computer(address: Address) -> None:
    if not is_loopback(address):
        raise Refused(Code.FORBIDDEN, "This is served on loopback only", "Ask from the station's own computer.")
