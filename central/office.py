"""Turns the messages that have come in into replies. The more are waiting, the more share each trip to the database."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from biostation.central import topics
from biostation.central.centre import Centre
from biostation.central.clerk import REFUSED, Clerk
from biostation.central.envelope import Channel
from biostation.central.gate import Admitted, Gate, Objection, Refusal
from biostation.central.messages import Begin, Conclude, Look
from biostation.central.replies import answer_reply, error_reply
from biostation.core.errors import BiostationError, VaultError
from biostation.edge.mqtt.quiet_log import QuietLog
from biostation.edge.vault.store import Contention, StoreUnavailable
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import CentreUnreachable

log = logging.getLogger(__name__)


class Reply(NamedTuple):
    topic: str
    message: bytes


class Office:
    def __init__(self, centre: Centre, models: ModelStore) -> None:
        self._gate, self._clerk = Gate(centre), Clerk(centre, models)
        self._quiet_log = QuietLog()

    def handle(self, messages: Sequence[tuple[str, bytes]]) -> Iterator[Reply]:
        """Each comes with the station of its topic. There is no reply to a forgery, nor while the database is away."""
        try:
            admitted = []
            for verdict in self._verdicts(messages):
                if isinstance(verdict, Admitted):
                    admitted.append(verdict)
                else:
                    yield from self._refuse(verdict)
            yield from self._answer_all(admitted)
        except (StoreUnavailable, Contention) as error:
            self._quiet_log.write(logging.ERROR, f"Requests go unanswered: {error}")

    def file_counts(self) -> None:
        with suppress(VaultError):  # they wait for the next time
            self._clerk.file_counts()

    def _verdicts(self, messages: Sequence[tuple[str, bytes]]) -> Iterator[Admitted | Refusal]:
        opened = []
        for station, message in messages:
            try:
                opened.append(self._gate.open(station, message))
            except Refusal as refusal:
                yield refusal
            except StoreUnavailable:
                raise
            except VaultError as error:  # one station's damaged record must not cost the others their answers
                self._quiet_log.write(logging.ERROR, f"A station cannot be looked up: {error}")
        yield from self._gate.admit(opened)

    def _refuse(self, refusal: Refusal) -> Iterator[Reply]:
        station, objection = refusal.station, refusal.objection
        if objection is Objection.FLOOD:
            self._quiet_log.write(logging.WARNING, f"Refused messages on the topic of {station}: flood")
        else:
            log.warning("Refused a message on the topic of %.80r: %s", station, objection)
        if objection is not Objection.STRANGER:
            self._clerk.count(station, REFUSED + objection)
        if refusal.channel:
            yield _reply(station, refusal.channel, error_reply(refusal.advice()))

    def _answer_all(self, admitted: Sequence[Admitted]) -> Iterator[Reply]:
        """The quickest first."""
        trials = self._clerk.trials
        yield from self._together([each for each in admitted if isinstance(each.request, Begin)], trials.begin_all)
        steps = [each for each in admitted if isinstance(each.request, Look | Conclude)]
        yield from self._together(steps, trials.step_all)
        yield from (self._alone(each) for each in admitted if not isinstance(each.request, Begin | Look | Conclude))

    def _together(
        self, group: Sequence[Admitted], answer_all: Callable[[list[tuple[str, Any]]], list[bytes]]
    ) -> Iterator[Reply]:
        try:
            answers = answer_all([(each.station, each.request) for each in group]) if group else []
        except StoreUnavailable:
            raise
        except Exception:  # nothing was stored, and whichever of them is at fault will meet its own error
            yield from map(self._alone, group)
        else:
            for each, answer in zip(group, answers, strict=True):
                yield _reply(each.station, each.channel, answer_reply(answer))

    def _alone(self, admitted: Admitted) -> Reply:
        station, channel, request = admitted
        try:
            plain = answer_reply(self._clerk.answer(station, request))
        except (StoreUnavailable, Contention):
            raise
        except BiostationError as error:
            if isinstance(error, VaultError):
                log.error("A request of %s failed: %s", station, error)
            plain = error_reply(error)
        except Exception:
            log.exception("A request of %s failed", station)
            plain = error_reply(CentreUnreachable("The centre failed on this request", "See the centre's log."))
        return _reply(station, channel, plain)


def _reply(station: str, channel: Channel, plain: bytes) -> Reply:
    return Reply(topics.replies(station, channel.header.line), channel.seal_reply(plain))
