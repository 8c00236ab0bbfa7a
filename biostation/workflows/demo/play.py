"""Enrols the cast through the drivers, then lets clients, impostors and forgers try."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from biostation.core.errors import TryAgain
from biostation.core.progress import Notice, Progress, no_notice, no_progress, reported
from biostation.core.samples import PenTrace, Sample
from biostation.edge.station.desk import Attendant, Request
from biostation.edge.verifier.decision import Decision
from biostation.simulators.people.pen_motion import pen_motion
from biostation.workflows.demo.cast import Person, SyntheticPerson, chimeras
from biostation.workflows.simulated_desk import SimulatedDesk
from biostation.workflows.station import Station

# Clients take turns at these sets of devices, which between them hold every driver.
KITS = (
    ("neo-pen", "microphone", "mr100"),
    ("metawear-pen", "microphone", "mr100"),
)
REAL_PROBES = 2


class Role(StrEnum):
    CLIENT = "client"
    IMPOSTOR = "impostor"
    FORGER = "forger"  # an impostor with a skilled forgery of the client's signature


@dataclass(frozen=True)
class Attempt:
    role: Role
    decision: Decision


@dataclass(frozen=True)
class Tally:
    attempts: int
    errors: int  # clients not accepted; anyone else accepted


@dataclass
class DemoReport:
    people: str  # "synthetic" or "chimeric"
    enrolled: dict[str, list[str]] = field(default_factory=dict)  # each client's devices
    attempts: list[Attempt] = field(default_factory=list)
    tallies: dict[str, Tally] = field(default_factory=dict)  # by role

    @property
    def passed(self) -> bool:
        """Real clients are sometimes referred, and that is no failure. Synthetic ones never should be."""
        excused = {Role.CLIENT} if self.people == "chimeric" else set()
        return bool(self.attempts) and not any(t.errors for role, t in self.tallies.items() if role not in excused)


def run_demo(data: Path | None = None, *, progress: Progress = no_progress, notice: Notice = no_notice) -> DemoReport:
    real = chimeras(data, REAL_PROBES) if data else []
    cast: Sequence[Person] = real or [SyntheticPerson(seed) for seed in range(len(KITS))]
    report = DemoReport("chimeric" if real else "synthetic")
    with (
        tempfile.TemporaryDirectory(prefix="biostation-demo-") as folder,
        Station(Path(folder, "home"), key_file=Path(folder, "vault.key")) as station,
        SimulatedDesk(list(dict.fromkeys(itertools.chain(*KITS)))) as desk,
    ):
        station.desk = desk
        for device, error in desk.unavailable.items():
            notice(f"Going on without the {device}: {error}")
        usable = {name for name, driver in desk.drivers.items() if not real or driver.trait in real[0].files}
        for index, person in enumerate(reported(cast, len(cast), "enrolling and verifying", progress)):
            client, kit = f"{report.people}-{index + 1}", [name for name in KITS[index % len(KITS)] if name in usable]
            try:
                station.enrol(client, id_checked=True, consent=True, traits=kit, attendant=_enrolling(desk, person))
            except TryAgain as error:
                notice(f"{client} could not be enrolled: {error}")
                continue
            report.enrolled[client] = kit
            for role, give in _visitors(person, cast[index - 1], probes=REAL_PROBES if real else 1):
                decision = station.verify(client, traits=kit, attendant=_at_desk(desk, give))
                report.attempts.append(Attempt(role, decision))
    for role in Role:
        accepted = [attempt.decision.accepted for attempt in report.attempts if attempt.role is role]
        report.tallies[role] = Tally(len(accepted), accepted.count(role is not Role.CLIENT))
    return report


def _visitors(client: Person, other: Person, probes: int) -> Iterator[tuple[Role, Callable[[str], Sample]]]:
    """Each gives samples that this client's record has never seen, so that no referral is for a replay."""
    for number in range(1, probes + 1):
        yield Role.CLIENT, lambda trait, number=number: client.sample(trait, -number)  # type: ignore[misc]
    yield Role.IMPOSTOR, lambda trait: other.sample(trait, -1)
    if forgery := client.forgery():
        yield Role.FORGER, lambda trait: forgery if trait == "signature" else other.sample(trait, -2)


def _enrolling(desk: SimulatedDesk, person: Person) -> Attendant:
    given: dict[str, Iterator[int]] = defaultdict(itertools.count)
    return _at_desk(desk, lambda trait: person.sample(trait, next(given[trait])))


def _at_desk(desk: SimulatedDesk, give: Callable[[str], Sample]) -> Attendant:
    def for_device(request: Request) -> Sample:
        sample = give(request.trait)
        if isinstance(sample, PenTrace) and desk.simulators[request.device].plays is not PenTrace:
            return pen_motion(sample, seed=len(sample.time_s))
        return sample

    return desk.person(for_device)
