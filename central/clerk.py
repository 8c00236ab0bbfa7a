"""Carries out the stations' requests on the centre's vault."""

from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from biostation.central import messages
from biostation.central.centre import Centre
from biostation.central.codec import encode
from biostation.central.envelope import LIFETIME_S
from biostation.central.models import other_models
from biostation.central.once import once
from biostation.central.register import WorkerRegister
from biostation.central.trials import Trials
from biostation.core.errors import InputError
from biostation.edge.vault import Purpose, UnknownClient, checked_name
from biostation.edge.vault.retention import EARLIEST
from biostation.edge.verifier.decision import Reason
from biostation.edge.verifier.models import ModelStore

MOST_ERASURES = 1000  # in one bulletin
REFUSED = "refused_"  # begins the name of each count of refused messages


class Clerk:
    def __init__(self, centre: Centre, models: ModelStore) -> None:
        self._vault, self._books, self._models = centre.home.vault, centre.books, models
        self._register = WorkerRegister(centre.home, models, centre.gallery_vault)
        self.trials = Trials(centre.home, models, self.count)
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def answer(self, station: str, request: messages.Request[Any]) -> bytes:
        match request:
            case messages.Begin():
                return self.trials.begin(station, request)
            case messages.Look() | messages.Conclude():
                return self.trials.step(station, request)
            case messages.AskStatus(client):
                return encode(self._register.status(client))
            case messages.AskRecord(client):
                return encode(self._vault.client(client))
            case messages.Export(client):
                self._vault.record_event("exported", client, {"with_templates": False, "station": station})
                return encode(
                    (self._vault.client(client), {each: self._vault.records_of(client, each) for each in Purpose})
                )
            case messages.CheckEnrolment(client, mode):
                self._register.check_enrolment(client, mode)
                return encode(None)
            case messages.Enrol():
                return self._enrol(station, request)
            case messages.Change():
                return once(self._vault, (station, request.id), partial(self._change, station, request)).answer
            case messages.Deliver(records):
                return encode(self._take_delivery(station, records))
            case messages.Heartbeat():
                return encode(self._bulletin(station, request))
        raise NotImplementedError

    def count(self, station: str, what: str) -> None:
        self._counts[station][str(what)] += 1

    def file_counts(self) -> None:
        """They are only for the fleet's rates, so they wait in memory and cost no request a write."""
        if self._counts:
            self._books.count(self._counts)
            self._counts.clear()

    def _enrol(self, station: str, request: messages.Enrol) -> bytes:
        client = request.order.client
        if any(probe.slot for probe in request.order.probes):
            raise InputError("A closed unit's template cannot be kept at the centre", "Enrol without that device.")
        store = self._register.prepare(request.order)

        def enrol() -> bytes:
            enrolment = store()
            self._vault.record_event("enrolment received", client, {"station": station})
            return encode(enrolment)

        return once(self._vault, (station, request.id), enrol, client).answer

    def _change(self, station: str, change: messages.Change) -> bytes:
        client, operator = change.client, checked_name(f"{change.operator[:60]} at {station}", "operator")
        match change.action:
            case "unlock":
                self._register.unlock(client, operator)
            case "erase":
                self._register.erase(client, operator)
            case "consent":
                self._vault.give_consent(client, change.purposes, operator)
            case "withdraw":
                self._vault.withdraw(client, operator, change.traits, change.purposes)
            case "revert":
                return encode(self._vault.revert(client, operator, *change.traits[:1]))
        return encode(None)

    def _take_delivery(self, station: str, records: list[messages.AuditRecord]) -> dict[str, str | None]:
        handles = {client: self._handle(client) for client in {record.client for record in records} if client}
        for record in records:
            client = self._subject_of(record)
            done = once(self._vault, (station, record.id), partial(self._file, station, record, client))
            if done.fresh and record.trial and done.answer:
                self.count(station, Reason.CENTRE_UNREACHABLE)
        return handles

    def _handle(self, client: str) -> str | None:
        with suppress(UnknownClient):
            return self._vault.snapshot(client, arrays=False).handle
        return None

    def _subject_of(self, record: messages.AuditRecord) -> str | None:
        """Nobody, if its client has been erased: a namesake who has been enrolled since must not inherit it."""
        if not (record.client and (enrolled := self._vault.summary(record.client))):
            return None
        surely_before = datetime.fromisoformat(enrolled.enrolled_at) - timedelta(seconds=LIFETIME_S)
        return None if EARLIEST.isoformat() <= record.at < surely_before.isoformat() else record.client

    def _file(self, station: str, record: messages.AuditRecord, client: str | None) -> bytes:
        """Returns nothing if the trial of an unanswered referral has been counted already."""
        where = {"station": station, "happened_at": record.at}
        if record.event == messages.VOUCHED and client:
            self._register.vouch(client, str(record.details.get("decided_at")))
        if not record.trial:  # the prefix keeps a station from writing entries that pass for the centre's own
            self._vault.record_event(f"station: {record.event}", client, record.details | where)
        elif not client:
            self._vault.record_event("station: unanswered", details=where)
        elif not self.trials.close_unanswered(station, record, client):
            self._vault.record_event("decision not received", client, where)
            return b""
        return b"filed"

    def _bulletin(self, station: str, heartbeat: messages.Heartbeat) -> messages.Bulletin:
        self._books.file_report(station, encode(heartbeat.report))
        restored = heartbeat.erasures_seen > self._vault.gallery_version()
        erased, seen = self._vault.erased_since(0 if restored else heartbeat.erasures_seen, MOST_ERASURES)
        return messages.Bulletin(other_models(self._models, heartbeat.report), erased, seen)
