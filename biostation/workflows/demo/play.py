"""Enrols the cast through the drivers, then lets clients, impostors and forgers try."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.core.progress import Notice, Progress, no_notice, no_progress, reported
from biostation.drivers import DRIVERS
from biostation.edge.verifier.decision import Decision
from biostation.workflows.demo.cast import Person, SyntheticPerson, chimeras
from biostation.workflows.demo.visitors import Visitor
from biostation.workflows.simulated_desk import SimulatedDesk
from biostation.workflows.throwaway import throwaway_station

# Clients take turns at these sets of devices, which between them hold every driver.
KITS = (
    ("neo-pen", "microphone", "mr100", "colour-camera", "palmsecure"),
    ("metawear-pen", "witmotion-ble", "realsense", "infrared-camera", "r503"),
    ("witmotion-serial", "gazepoint", "xg-vein"),
)
# Real people give all eight traits. The yes/no unit is left out: no recording could decide its answer.
REAL_KITS = (
    ("neo-pen", "microphone", "mr100", "colour-camera", "realsense", "gazepoint", "palmsecure", "r503"),
    (
        "metawear-pen",
        "microphone",
        "witmotion-ble",
        "colour-camera",
        "realsense",
        "gazepoint",
        "infrared-camera",
        "r503",
    ),
)
CONFIG = """
[vein_unit]  # made up for the simulated unit
fmr = 0.001
fnmr = 0.02
"""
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
    kits = [[name for name in kit if DRIVERS[name].trait in real[0].files] for kit in REAL_KITS] if real else KITS
    report = DemoReport("chimeric" if real else "synthetic")
    with (
        SimulatedDesk(list(dict.fromkeys(itertools.chain(*kits))), challenges=not real) as desk,
        throwaway_station(desk, CONFIG) as station,
    ):
        for device, error in desk.unavailable.items():
            notice(f"Going on without the {device}: {error}")
        for index, person in enumerate(reported(cast, len(cast), "enrolling and verifying", progress)):
            client = f"{report.people}-{index + 1}"
            kit = [name for name in kits[index % len(kits)] if name in desk.drivers]
            enrolling = Visitor(person, first=0)
            try:
                station.enrol(client, id_checked=True, consent=True, traits=kit, attendant=desk.person(enrolling))
            except (TryAgain, SpoofSuspected) as error:
                notice(f"{client} could not be enrolled: {error}")
                continue
            report.enrolled[client] = kit
            # Each brings samples that this client's record has never seen, so that no referral is for a replay.
            visitors = [(Role.CLIENT, Visitor(person, first=-n - 1)) for n in range(REAL_PROBES if real else 1)]
            visitors.append((Role.IMPOSTOR, Visitor(cast[index - 1], first=-1)))
            if any(desk.drivers[name].trait == "signature" for name in kit) and (forgery := person.forgery()):
                visitors.append((Role.FORGER, Visitor(cast[index - 1], first=-2, signature=forgery)))
            for role, visitor in visitors:
                report.attempts.append(
                    Attempt(role, station.verify(client, traits=kit, attendant=desk.person(visitor)))
                )
    for role in Role:
        accepted = [attempt.decision.accepted for attempt in report.attempts if attempt.role is role]
        report.tallies[role] = Tally(len(accepted), accepted.count(role is not Role.CLIENT))
    return report
