"""Every failure leaves as a code, a cause and a remedy."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from biostation.core.errors import BiostationError, InputError
from biostation.core.validation import Strict
from biostation.edge.sessions.messages import Code, Refused

STATUSES = {
    Code.INVALID_REQUEST: HTTPStatus.BAD_REQUEST,
    Code.EXPIRED: HTTPStatus.BAD_REQUEST,
    Code.UNAUTHENTICATED: HTTPStatus.UNAUTHORIZED,
    Code.FORBIDDEN: HTTPStatus.FORBIDDEN,
    Code.UNKNOWN_CLIENT: HTTPStatus.NOT_FOUND,
    Code.UNKNOWN_REFERENCE: HTTPStatus.NOT_FOUND,
    Code.STATION_FAULT: HTTPStatus.SERVICE_UNAVAILABLE,
}  # the other codes are conflicts with the station's state
SEE_INTERFACE = "See /api/v1/openapi.json."


class Problem(Strict):
    code: Code
    cause: str
    remedy: str


class Rejection(HTTPException):
    """A refusal with a status or headers of its own."""

    def __init__(
        self, status: HTTPStatus, code: Code, cause: str, remedy: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, headers=headers)
        self.problem = Problem(code=code, cause=cause, remedy=remedy)


EXPECTED = (HTTPException, RequestValidationError, BiostationError)


async def answer_failure(_request: Request, error: Exception) -> Response:
    problem = _problem_of(error)
    if isinstance(error, HTTPException):
        return Response(problem.model_dump_json(), error.status_code, error.headers, "application/json")
    status = STATUSES.get(problem.code, HTTPStatus.CONFLICT)
    return Response(problem.model_dump_json(), status, media_type="application/json")


def _problem_of(error: Exception) -> Problem:
    match error:
        case Rejection():
            return error.problem
        case HTTPException():
            return Problem(code=Code.INVALID_REQUEST, cause=error.detail, remedy=SEE_INTERFACE)
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            return Problem(code=Code.INVALID_REQUEST, cause="; ".join(faults), remedy=SEE_INTERFACE)
        case Refused():
            return Problem(code=error.code, cause=error.cause, remedy=error.remedy)
        case BiostationError():
            code = Code.INVALID_REQUEST if isinstance(error, InputError) else Code.STATION_FAULT
            return Problem(code=code, cause=error.cause, remedy=error.remedy)
    return Problem(code=Code.STATION_FAULT, cause="The station failed", remedy="See its log.")
