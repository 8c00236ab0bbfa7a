"""Continuous verification of whoever wears the hip unit."""

import base64
import getpass
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.config import Activity
from biostation.core.errors import DeviceError, InputError
from biostation.core.files.sensor_tables import read_motion
from biostation.core.samples import Motion, Sample
from biostation.core.validation import Strict
from biostation.drivers import Driver
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.gait.recent import part_of
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.desk_lock import desk_held
from biostation.edge.vault import Purpose
from biostation.edge.verifier.continuous.learning import Habits, Learning
from biostation.edge.verifier.continuous.trust import Cause, Trust, TrustEvent
from biostation.edge.verifier.decision import FILE_DEVICE, Origin, Presentation, Reason, require_live, uncalibrated
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import Summons
from biostation.edge.verifier.trial import VaultTrial
from biostation.edge.verifier.verification import testimony_of
from biostation.workflows.station import Given, Station

FALLBACK = Activity(target_fmr=0.02, sources=1)  # all that the starter calibration can show of a fingerprint alone
READ_S = 0.5

Walk: TypeAlias = str | os.PathLike[str] | Motion


class _Learnt(Strict):
    format: Literal[1] = 1
    model_id: str
    device_model: str
    ways: list[str]  # packed arrays, in base64
    renewing_scores: list[float]
    walking_s: float
    recognised_share: float


class Wearer:
    """One client, who must be enrolled with a fingerprint. Without files, it uses the station's devices."""

    def __init__(self, station: Station, client: str, attendant: Attendant | None = None) -> None:
        self._station, self._vault, self._client = station, station.home.vault, client
        self._models, self._attendant = ModelStore(station.home.folder), attendant or Attendant()
        if "fingerprint" not in self._vault.client(client).traits:
            raise InputError(f"{client!r} has no fingerprint to fall back on", "Enrol one with `enrol --add`.")

    def learn(self, walks: Sequence[Walk] = (), *, consent: bool, minutes: float = 3) -> Habits:
        """What was learnt before is replaced."""
        if consent is not True:
            raise InputError("Continuous verification needs the client's own consent", "Ask, then give --consent.")
        matcher = self._models.current(TRAITS["gait"].matchers[0])
        assert matcher
        self._models.keep(matcher)
        with self._streams(walks, 60 * minutes) as (device_model, streams):
            calibrations = self._models.calibrations(matcher.model_id, device_model, live=self._vault.live)
            if not calibrations:
                raise InputError(uncalibrated(device_model).rstrip("."), "Run `biostation calibrate thresholds`.")
            learning = Learning(matcher, calibrations[0])
            for stream in streams:
                learning.hear(stream)
        habits = learning.habits()
        ways = [base64.b64encode(pack_arrays(way)).decode() for way in habits.ways]
        source = {"model_id": matcher.model_id, "device_model": device_model}
        learnt = _Learnt.model_validate(vars(habits) | source | {"ways": ways})
        with self._vault.transaction():
            self._vault.give_consent(self._client, [Purpose.CONTINUOUS], getpass.getuser())
            self._vault.add_record(self._client, Purpose.CONTINUOUS, learnt.model_dump(), replace=True)
        return habits

    def follow(
        self, walk: Walk | None = None, fingerprints: Sequence[Given] = (), *, minutes: float = math.inf
    ) -> Iterator[TrustEvent]:
        """Each change and renewal of trust. Whenever there is none it takes a fingerprint, and ends if that fails."""
        fingers = iter(fingerprints)
        with self._streams([] if walk is None else [walk], 60 * minutes) as (device_model, [stream]):
            ask = self._finger_at_the_desk if walk is None else lambda: _finger_of(next(fingers, None))
            yield from self._follow(Trust(*self._learnt(device_model)), stream, ask)

    @contextmanager
    def _streams(self, walks: Sequence[Walk], seconds: float) -> Iterator[tuple[str, list[Iterator[Motion]]]]:
        if walks:
            self._require_origin(Origin.FILE)
            read = [each if isinstance(each, Motion) else read_motion(Path(each)) for each in walks]
            yield FILE_DEVICE, [_pieces_of(each) for each in read]
            return
        desk = self._station.desk
        [device] = desk.choose(["gait"])
        with desk_held(self._station.home.folder, "continuous verification"), desk.using(device) as driver:
            self._require_origin(desk.origin_of(device))
            yield driver.device_model, [_stream_of(driver, seconds)]

    def _require_origin(self, origin: Origin) -> None:
        if self._vault.live:
            require_live(origin, "The walk")

    def _finger_at_the_desk(self) -> Presentation | None:
        [device] = self._station.desk.choose(["fingerprint"])
        given = self._station.dialogue(self._attendant).sample_to_verify(device, {})
        return given if isinstance(given, Presentation) else None

    def _follow(
        self, trust: Trust, pieces: Iterator[Motion], finger: Callable[[], Presentation | None]
    ) -> Iterator[TrustEvent]:
        enrolled = self._vault.template_ids(self._client)
        try:
            while True:
                if not trust.trusted and (refusal := self._refusal(finger())):
                    yield self._noted(trust.end(refusal))
                    return
                if (piece := next(pieces, None)) is None:
                    break
                if not self._may_be_followed(enrolled):
                    yield trust.end(Cause.CONSENT_WITHDRAWN)
                    return
                if not trust.trusted:
                    yield self._noted(trust.grant(float(piece.time_s[0])))
                for event in trust.feed(piece):
                    yield event if event.trusted else self._noted(event)
        except DeviceError:
            if trust.trusted:
                yield self._noted(trust.end(Cause.STREAM_BROKE))
            raise
        if trust.trusted:
            yield self._noted(trust.end(Cause.STREAM_ENDED))

    def _learnt(self, device_model: str) -> tuple[Matcher[Any], Habits]:
        records = self._vault.records_of(self._client, Purpose.CONTINUOUS)
        learnt = _Learnt.model_validate(records[-1]) if records else None
        if learnt is None or learnt.device_model != device_model:
            cause = f"The walk of {self._client!r} has not been learnt on {device_model!r}"
            raise InputError(cause, "Run `biostation continuous learn` first.")
        ways = [unpack_arrays(base64.b64decode(way)) for way in learnt.ways]
        habits = Habits(ways, learnt.renewing_scores, learnt.walking_s, learnt.recognised_share)
        return self._models.load(learnt.model_id), habits

    def _may_be_followed(self, enrolled: set[str]) -> bool:
        """What was learnt goes with the consent, and with any of the templates that the client had."""
        same_client = enrolled <= self._vault.template_ids(self._client)
        return same_client and self._vault.has_consent(self._client, Purpose.CONTINUOUS)

    def _refusal(self, given: Presentation | None) -> Cause | None:
        """Why this fingerprint grants no trust, if it does not."""
        if given is None:
            return Cause.FINGERPRINT
        sensors = frozenset({(given.trait, given.device_model)})
        summons = Summons(self._client, None, sensors, at_desk=given.origin is not Origin.FILE)
        trial = VaultTrial(self._station.home, self._models, summons, bar=("continuous", FALLBACK))
        if trial.brief.shadow:
            cause = "The station is in shadow mode, so a fingerprint grants no trust"
            raise InputError(cause, "See what it lacks with `biostation calibrate thresholds`.")
        model_id = next((held.model_id for held in trial.brief.held if held.trait == "fingerprint"), None)
        if model_id is None:
            return Cause.CONSENT_WITHDRAWN
        if decision := trial.conclude([testimony_of(self._models.load(model_id), given)]):
            return None
        return Cause.LOCKED_OUT if decision.reason is Reason.LOCKED_OUT else Cause.FINGERPRINT

    def _noted(self, event: TrustEvent) -> TrustEvent:
        self._vault.record_event("continuous trust", self._client, asdict(event))
        return event


def _finger_of(given: Given | None) -> Presentation | None:
    if given is None:
        return None
    sample = given if isinstance(given, Sample) else TRAITS["fingerprint"].read_file(Path(given))
    return Presentation("fingerprint", sample, "The fingerprint")


def _stream_of(driver: Driver, seconds: float) -> Iterator[Motion]:
    """What the unit sends from now on. After a pause, as for a fingerprint, what it sent meanwhile is dropped."""
    end_s, read_s = time.monotonic() + seconds, -math.inf
    while (now_s := time.monotonic()) < end_s:
        if now_s - read_s > 2 * READ_S:
            driver.drop_stale()
        chunk, read_s = driver.read(READ_S), time.monotonic()
        if chunk and isinstance(sample := chunk.sample, Motion):
            yield sample


def _pieces_of(recording: Motion) -> Iterator[Motion]:
    """A recording as a stream, about a second at a time."""
    starts = np.searchsorted(recording.time_s, np.unique(np.floor(recording.time_s)))
    return (part_of(recording, slice(*span)) for span in pairwise([*starts, len(recording.time_s)]))
