"""A reply is an answer, or an error that the station raises as if it were its own."""

from typing import Any

from biostation.central.codec import decode, encode
from biostation.core.errors import BiostationError, InputError, SpoofSuspected, TryAgain, VaultError
from biostation.edge.vault import UnknownClient
from biostation.edge.verifier.enrolment import Duplicate
from biostation.edge.verifier.register import CentreUnreachable, ClientChanged

ERRORS = (UnknownClient, ClientChanged, Duplicate, InputError, TryAgain, SpoofSuspected, VaultError, CentreUnreachable)
KINDS = {kind.__name__: kind for kind in ERRORS}  # the more specific first


def answer_reply(encoded_answer: bytes) -> bytes:
    return encode((None, encoded_answer))


def error_reply(error: BiostationError) -> bytes:
    kind = next((kind for kind in ERRORS if isinstance(error, kind)), CentreUnreachable)
    return encode((kind.__name__, encode((error.cause, error.remedy))))


def read_reply(answer_type: Any, reply: bytes) -> Any:
    error, content = decode(tuple[str | None, bytes], reply)
    if error:
        raise KINDS.get(error, CentreUnreachable)(*decode(tuple[str, str], content))
    return decode(answer_type, content)
