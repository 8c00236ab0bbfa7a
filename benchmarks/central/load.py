"""Stations that verify at a set pace, and the check of what the centre recorded."""

import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks.central.clientele import Clientele
from biostation.central.link.register import CentreRegister
from biostation.edge.vault import Vault
from biostation.edge.verifier.decision import Decision, Reason
from biostation.edge.verifier.register import Summons

IMPOSTOR_SHARE = 0.1

_seeds = itertools.count()  # each load meets other clients, or caches would be warm and impostors' victims locked out


@dataclass(frozen=True)
class Visit:
    decision: Decision
    genuine: bool
    took_s: float  # both round trips, from when the visit was due: a station that falls behind hides nothing

    @property
    def answered(self) -> bool:
        return self.decision.reason is not Reason.CENTRE_UNREACHABLE


@contextmanager
def load(stations: Sequence[CentreRegister], clientele: Clientele, clients: int, per_s: float) -> Iterator[list[Visit]]:
    """Each station verifies at even intervals from a random start, or flat out if `per_s` is infinite."""
    visits: list[Visit] = []
    stopping, interval_s = threading.Event(), len(stations) / per_s

    def serve(station: CentreRegister, dice: random.Random) -> None:
        due_s = time.monotonic() + dice.uniform(0, interval_s)
        while not stopping.wait(due_s - time.monotonic()):
            number, genuine = dice.randrange(clients), dice.random() > IMPOSTOR_SHARE
            trial = station.begin(Summons(clientele.name(number), None, clientele.sensors, at_desk=True))
            decision = trial.conclude(clientele.visit(number + (not genuine)))
            visits.append(Visit(decision, genuine, time.monotonic() - due_s))
            due_s = due_s + interval_s if interval_s else time.monotonic()

    with ThreadPoolExecutor(len(stations)) as pool:
        running = [pool.submit(serve, station, random.Random(next(_seeds))) for station in stations]
        try:
            yield visits
        finally:
            stopping.set()
    for each in running:
        each.result()


@dataclass(frozen=True)
class Reckoning:
    visits: int
    unanswered: int  # and so referred by the station
    miscounted_clients: int  # whose history has more or fewer decisions than they had visits
    wrong_acceptances: int  # of impostors, or not recorded at the centre
    not_received: int  # decided at the centre, but referred by a station that the answer did not reach


def reckon(vault: Vault, visits: Sequence[Visit]) -> Reckoning:
    """Once every station has delivered its audit records. `visits` must be all that these clients ever made."""
    made = Counter(visit.decision.client for visit in visits)
    accepted = Counter(visit.decision.client for visit in visits if visit.decision.accepted)
    wrong = sum(visit.decision.accepted and not visit.genuine for visit in visits)
    miscounted = not_received = 0
    for client, count in made.items():
        history = vault.client(client).history
        outcomes = Counter(entry.details["outcome"] for entry in history if entry.event == "decision")
        miscounted += outcomes.total() != count
        wrong += max(accepted[client] - outcomes["accept"], 0)
        not_received += sum(entry.event == "decision not received" for entry in history)
    return Reckoning(len(visits), sum(not visit.answered for visit in visits), miscounted, wrong, not_received)
