"""What every request must pass, and what every answer carries."""

import logging
import re
import traceback
from http import HTTPStatus

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biostation.core.settings.http import EVERY_ADDRESS, HttpSettings
from biostation.edge.console.problems import Rejection, answer_failure
from biostation.edge.sessions.messages import Code

log = logging.getLogger(__name__)

MOST_BODY_BYTES = 16_384
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Another site's page in the teller's browser can reach loopback: Host and Origin tell it from our own."""

    def __init__(self, app: ASGIApp, settings: HttpSettings) -> None:
        self._app = app
        names = (*settings.names, settings.host, "localhost", "127.0.0.1", "::1")
        self._names = {name.lower() for name in names if name not in EVERY_ADDRESS}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, received_bytes, answered = Request(scope), 0, False

        async def receive_within_limit() -> Message:
            nonlocal received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            _check_size(received_bytes)
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        try:
            self._check(request)
            await self._app(scope, receive_within_limit, send_with_headers)
        except Exception as error:
            if not isinstance(error, Rejection):  # its text is left out of the log: it may quote a client's name
                log.error(
                    "%s in a request\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
                )
            if not answered:
                await (await answer_failure(request, error))(scope, receive, send_with_headers)

    def _check(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        if re.sub(r":\d+$", "", host).strip("[]") not in self._names:
            remedy = "Use the station's own address, or add this one to names in the [http] table."
            raise Rejection(HTTPStatus.FORBIDDEN, Code.FORBIDDEN, "The station is not known by that name", remedy)
        if request.headers.get("origin") not in (None, f"{request.scope['scheme']}://{host}"):
            remedy = "Call the station from a program, or use its own screens."
            raise Rejection(HTTPStatus.FORBIDDEN, Code.FORBIDDEN, "The request comes from another site's page", remedy)
        _check_size(int(request.headers.get("content-length", 0)))


def _check_size(size_bytes: int) -> None:
    if size_bytes > MOST_BODY_BYTES:
        remedy = f"Send at most {MOST_BODY_BYTES} bytes."
        raise Rejection(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, Code.INVALID_REQUEST, "The request is too large", remedy)
