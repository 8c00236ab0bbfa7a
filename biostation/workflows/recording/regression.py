"""Runs recordings through today's drivers, matchers and fusion, and lists what has changed."""

import hashlib
import itertools
import math
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from biostation.core.errors import BiostationError, DeviceError, InputError
from biostation.core.progress import Progress, no_progress, reported
from biostation.drivers import Chunk
from biostation.edge.vault import EnrolMode
from biostation.edge.verifier.decision import Decision
from biostation.edge.verifier.enrolment import Enrolment
from biostation.edge.verifier.home import CONFIG_NAME, MODELS_NAME, Home
from biostation.simulators.recordings import Recording, replay
from biostation.simulators.recordings.entries import Document, Session
from biostation.simulators.recordings.replaying import replays_exactly
from biostation.workflows.recording.replayed_desk import ReplayedDesk
from biostation.workflows.recording.sessions import outcome_of
from biostation.workflows.station import Station
from biostation.workflows.throwaway import throwaway_home

USUAL_TOLERANCE = 1e-4  # another processor rounds float32 kernels differently
OF_THE_WHOLE = ("error", "outcome", "reason", "evidence", "threshold")
OF_EACH_TRAIT = ("status", "samples", "score", "quality", "evidence", "model_id")
OPERATOR = "replay"
MOST_UNRECORDED_CHUNKS = 2  # a recording can end between some bytes and the chunks that they become


@dataclass(frozen=True)
class Change:
    file: str
    subject: str  # a device or a session
    what: str
    recorded: object
    now: object


@dataclass
class Regression:
    devices: int = 0  # whose bytes went through their driver
    sessions: int = 0
    changes: list[Change] = field(default_factory=list)


def replay_all(
    paths: Sequence[Path],
    *,
    home: Path | None = None,
    tolerance: float = USUAL_TOLERANCE,
    progress: Progress = no_progress,
) -> Regression:
    """Oldest first, in a throwaway home. `home` lends its models, and the clients whose enrolment is not recorded."""
    if not tolerance >= 0:
        raise InputError(f"The tolerance cannot be {tolerance}", "Give 0 or more.")
    recordings = sorted(map(Recording, _files(paths)), key=lambda recording: recording.header.began_unix_ns)
    found, not_enrolled = Regression(), set[str]()
    with ExitStack() as resources:
        scratch = resources.enter_context(throwaway_home("format = 1"))
        lender = resources.enter_context(_lender(home, scratch)) if home else None
        for recording in reported(recordings, len(recordings), "replaying", progress):
            for device in (name for name in recording.devices if replays_exactly(recording, name)):
                found.devices += 1
                found.changes += _changes(recording, device, *_digests(recording, device), tolerance=0)
            for subject, before, after in _sessions_held_again(recording, scratch, lender, not_enrolled):
                found.sessions += 1
                changes = _changes(recording, subject, _flat(before), _flat(after), tolerance)
                found.changes += [change for change in changes if change.what == "error"] or changes
    if not (found.devices or found.sessions):
        cause = "The recordings hold neither wire traffic nor a session, so nothing could be compared"
        raise InputError(cause, "Record a session with `biostation verify CLIENT --record FILE`.")
    return found


def _files(paths: Sequence[Path]) -> list[Path]:
    listed = [file for path in paths for file in (sorted(path.rglob("*.mcap")) if path.is_dir() else [path])]
    return list({file.resolve(): file for file in listed}.values())


def _lender(folder: Path, scratch: Home) -> Station:
    if not Home.exists(folder):
        raise InputError(f"{folder} is not a station's home", "Name the home that the sessions were recorded in.")
    if (folder / MODELS_NAME).is_dir():
        shutil.copytree(folder / MODELS_NAME, scratch.folder / MODELS_NAME, dirs_exist_ok=True)
    return Station(folder)


def _sessions_held_again(
    recording: Recording, scratch: Home, lender: Station | None, not_enrolled: set[str]
) -> Iterator[tuple[str, Document, Document]]:
    """One that asked for no sample, as for a locked-out client, has nothing to replay.

    `not_enrolled` gains the clients whose enrolment no longer succeeds. Their verifications would only lack them.
    """
    (scratch.folder / CONFIG_NAME).write_text(tomlkit.dumps(recording.header.config))
    with Station(scratch.folder, key_file=scratch.vault.key_file) as station:
        for number, session in enumerate(recording.sessions, 1):
            if session.captures and (session.client not in not_enrolled or _is_first_enrolment(session)):
                _provide_client(station, lender, session, recording.path)
                try:
                    result: Enrolment | Decision | BiostationError = _hold(station, recording, session)
                except BiostationError as error:
                    result = error
                yield f"session {number} ({session.kind} {session.client})", session.outcome, outcome_of(result)
                if isinstance(result, Enrolment):
                    not_enrolled.discard(session.client)
                elif _is_first_enrolment(session) and "error" not in session.outcome:
                    not_enrolled.add(session.client)


def _is_first_enrolment(session: Session) -> bool:
    return session.kind == "enrol" and session.terms.get("mode", EnrolMode.NEW) == EnrolMode.NEW


def _provide_client(station: Station, lender: Station | None, session: Session, path: Path) -> None:
    client, vault = session.client, station.home.vault
    is_known = vault.summary(client) is not None
    if _is_first_enrolment(session):
        if is_known:  # they were erased in between, or the files come from several stations
            vault.erase(client)
    elif is_known:
        vault.unlock(client, OPERATOR)  # they were not locked out, or no sample would have been asked for
    elif lender:
        templates, slots = lender.home.vault.templates(client), lender.home.vault.slots(client)
        vault.enrol(client, templates, mode=EnrolMode.NEW, operator=OPERATOR, digests=(), slots=list(slots.items()))
    else:
        cause = f"{path}: the enrolment of {client!r} is in none of the recordings before it"
        raise InputError(cause, "Give its recording too, or name the home that holds the client with --home.")


def _hold(station: Station, recording: Recording, session: Session) -> Enrolment | Decision:
    station.desk = desk = ReplayedDesk(recording, session)
    if session.kind == "verify":
        return station.verify(session.client, attendant=desk, **session.terms)
    return station.enrol(
        session.client, id_checked=True, consent=True, operator=OPERATOR, attendant=desk, **session.terms
    )


def _digests(recording: Recording, device: str) -> tuple[Document, Document]:
    """Of the recorded and the replayed stream."""
    recorded, replayed = _digest(recording.events(device, Chunk, DeviceError)), replay(recording, device)
    as_long = _digest(itertools.islice(replayed, recorded["chunks"]))
    if as_long == recorded and sum(1 for _ in replayed) <= MOST_UNRECORDED_CHUNKS:
        return recorded, as_long
    return recorded, _digest(replay(recording, device))


def _digest(events: Iterable[Chunk | DeviceError]) -> Document:
    digests: dict[str, Any] = {}
    count, readings, lost, faults = 0, 0, 0, []
    for event in events:
        count += 1
        if isinstance(event, DeviceError):
            faults.append(event.fault.value)
            continue
        readings, lost = readings + len(event), lost + event.lost
        for name, values in vars(event.raw).items() if len(event) else ():
            plain = values.tobytes() if isinstance(values, np.ndarray) else repr(values).encode()
            digests.setdefault(name, hashlib.sha256()).update(plain)
    counts = {"chunks": count, "readings": readings, "lost": lost, "faults": ", ".join(faults) or None}
    return counts | {f"digest of {name}": digest.hexdigest()[:8] for name, digest in digests.items()}


def _flat(outcome: Document) -> Document:
    traits = {f"{each['trait']} {key}": each.get(key) for each in outcome.get("traits", ()) for key in OF_EACH_TRAIT}
    return {key: outcome.get(key) for key in OF_THE_WHOLE} | traits


def _changes(recording: Recording, subject: str, before: Document, after: Document, tolerance: float) -> list[Change]:
    def same(old: object, new: object) -> bool:
        if isinstance(old, float) and isinstance(new, float):
            return math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance)
        return old == new

    pairs = {what: (before.get(what), after.get(what)) for what in before | after}
    return [Change(str(recording.path), subject, what, *pair) for what, pair in pairs.items() if not same(*pair)]
