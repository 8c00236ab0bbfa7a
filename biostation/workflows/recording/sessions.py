"""Enrolments and verifications at the desk, recorded with what came of them."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from biostation.core.errors import BiostationError, InputError
from biostation.drivers import Driver
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.station.attendant import Attendant, Request
from biostation.edge.verifier.decision import Decision
from biostation.edge.verifier.enrolment import Enrolment
from biostation.simulators.recordings import Recorder
from biostation.simulators.recordings.entries import Capture, Document, Session
from biostation.workflows.devices import configured
from biostation.workflows.station import Samples, Station

Result = TypeVar("Result", Enrolment, Decision)


class SessionRecorder:
    """Inside its `with` block, it enrols and verifies as `station` does, and records all that the devices give."""

    def __init__(self, station: Station, path: str | Path, *, encrypt: bool = True) -> None:
        self._station = station
        known = {name: device.driver for name, device in configured(station.home.folder).items()}
        devices = {name: (known.get(name, name), driver) for name, driver in station.desk.drivers.items()}
        self._recorder = Recorder(path, devices, encrypt=encrypt, config=station.home.config)

    def __enter__(self) -> Self:
        self._recorder.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._recorder.__exit__()

    def enrol(self, client: str, samples: Samples | None = None, **options: Any) -> Enrolment:
        return self._recorded("enrol", self._station.enrol, client, samples, options)

    def verify(self, client: str, samples: Samples | None = None, **options: Any) -> Decision:
        return self._recorded("verify", self._station.verify, client, samples, options)

    def _recorded(
        self, kind: str, hold: Callable[..., Result], client: str, samples: Samples | None, options: Document
    ) -> Result:
        if samples is not None:
            raise InputError(
                "Only a session at the devices can be recorded", "Give no samples, or use the station itself."
            )
        self._station.home.vault.record_event("session recorded", details={"kind": kind})
        witness = _Witness(options.get("attendant") or Attendant(), self._station.desk.drivers)
        terms = {name: options[name] for name in ("mode", "activity") if options.get(name)}
        terms["traits"] = list(options.get("traits", ()))
        began_s = time.monotonic()

        def write_down(result: Enrolment | Decision | BiostationError) -> None:
            self._recorder.add(Session(kind, client, began_s, terms, tuple(witness.captures), outcome_of(result)))

        try:
            result = hold(client, **options | {"attendant": witness})
        except BiostationError as error:
            write_down(error)
            raise
        write_down(result)
        return result


def outcome_of(result: Enrolment | Decision | BiostationError) -> Document:
    if isinstance(result, BiostationError):
        return {"error": result.cause}
    plain: Document = json.loads(json.dumps(asdict(result)))
    return plain


class _Witness(Attendant):
    """Passes everything on, and notes which readings each request took."""

    def __init__(self, attendant: Attendant, drivers: Mapping[str, Driver]) -> None:
        self._attendant, self._drivers = attendant, drivers
        self._asked_s: dict[str, float] = {}
        self.captures: list[Capture] = []

    def ask(self, request: Request) -> None:
        self._asked_s[request.device] = time.monotonic()
        self._attendant.ask(request)

    def begin(self, request: Request) -> None:
        self._attendant.begin(request)

    def finished(self, request: Request) -> bool:
        return self._attendant.finished(request)

    def thank(self, request: Request) -> None:
        if (asked_s := self._asked_s.pop(request.device, None)) is not None:
            driver, shown = self._drivers[request.device], request.challenge
            span_s = (asked_s, time.monotonic()) if isinstance(driver, SlotUnit) else driver.span_read_s
            self.captures.append(Capture(request.device, *span_s, dict(vars(shown)) if is_dataclass(shown) else None))
        self._attendant.thank(request)
