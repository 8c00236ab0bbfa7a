"""Carries out an authentic command at most once, and words the reply."""

import json
from collections.abc import Callable
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from biostation.core.clock import wall_time
from biostation.core.errors import BiostationError, InputError, VaultError
from biostation.core.validation import validated
from biostation.edge.mqtt.bulletin import trait_statuses
from biostation.edge.mqtt.intake import Authentic
from biostation.edge.mqtt.journal import LONGEST_LIFE, Journal, is_current
from biostation.edge.mqtt.messages import (
    Acknowledge,
    AnyCommand,
    Cancel,
    Change,
    Command,
    Configure,
    Enrol,
    GetEnrolmentStatus,
    Identity,
    Problem,
    Reply,
    Trigger,
    Verify,
)
from biostation.edge.sessions.messages import Caller, Code, Refused, Scope
from biostation.edge.sessions.reception import Reception

_IDENTITY: TypeAdapter[str] = TypeAdapter(Identity)


class Commands:
    def __init__(self, reception: Reception, on_receipt: Callable[[tuple[str, ...]], None]) -> None:
        self._reception, self._on_receipt = reception, on_receipt
        self._journal = Journal(reception.home.vault)

    def answer(self, message: Authentic) -> Reply:
        document = None
        try:
            document = _parsed(message.body)
            command = validated(Command, document, "The command").root
            _require_fresh(command, message.retained)
            if isinstance(command, Change):
                self._change_once(command, message.caller)
            return self._reply(command, message.caller)
        except BiostationError as error:
            return Reply(id=_id_in(document), error=Problem(code=_code(error), cause=error.cause, remedy=error.remedy))

    def _change_once(self, command: Change, caller: Caller) -> None:
        if self._journal.is_repeat(command, caller):
            return
        try:
            self._journal.note(command, caller)
        except VaultError:
            if not isinstance(command, Cancel):  # a full disk must not keep anyone at the desk
                raise
        try:
            self._change(command, caller)
        except BiostationError as error:
            with suppress(VaultError):
                self._journal.note(command, caller, _code(error))
            raise

    def _change(self, command: Change, caller: Caller) -> None:
        match command:
            case Verify():
                self._reception.verify(command.request, caller)
            case Enrol():
                self._reception.enrol(command.request, caller)
            case Trigger():
                self._reception.trigger(command.request, caller)
            case Cancel():
                self._reception.cancel(command.request.reference, caller)
            case Configure():
                self._reception.configure(command.request.trait, caller, enabled=command.request.enabled)

    def _reply(self, command: AnyCommand, caller: Caller) -> Reply:
        """How things stand now, which for a repeat may differ from the first answer."""
        reception = self._reception
        match command:
            case Acknowledge():
                caller.require(Scope.RECEIVE)
                deleted = reception.outbox.acknowledge(*command.request.ids)
                self._on_receipt(command.request.ids)
                return Reply(id=command.id, acknowledged=deleted)
            case GetEnrolmentStatus():
                return Reply(id=command.id, enrolment=reception.enrolment_status(command.request.client, caller))
            case Configure():
                [device] = reception.desk.choose([command.request.trait])
                return Reply(id=command.id, status=trait_statuses(reception)[reception.desk.drivers[device].trait])
            case _:
                return Reply(id=command.id, session=reception.session(command.request.reference, caller))


def _parsed(body: bytes) -> object:
    try:
        document = json.loads(body.decode())
        json.dumps(document, ensure_ascii=False).encode()  # half a surrogate pair could not be quoted in a reply
    except (ValueError, RecursionError):
        raise InputError("The command is not JSON in UTF-8", "Send the HMAC, a line feed and one object.") from None
    return document


def _require_fresh(command: AnyCommand, retained: bool) -> None:
    if retained:
        raise InputError("The broker had retained this command", "Clear it, and publish commands without retain.")
    if not is_current(command.expires_at):
        now = wall_time()
        clocks = f"The station's clock says {now:%Y-%m-%dT%H:%M:%SZ}."
        if command.expires_at <= now:
            raise Refused(Code.EXPIRED, "The command has expired", f"Send a new one. {clocks}")
        cause = f"The command would live for more than {LONGEST_LIFE.seconds} seconds"
        raise InputError(cause, f"Give an earlier expires_at. {clocks}")


def _id_in(document: object) -> str | None:
    """So that even a faulty command can be matched with its reply."""
    try:
        return _IDENTITY.validate_python(document.get("id")) if isinstance(document, dict) else None
    except ValidationError:
        return None


def _code(error: BiostationError) -> Code:
    if isinstance(error, Refused):
        return error.code
    return Code.INVALID_REQUEST if isinstance(error, InputError) else Code.STATION_FAULT
