"""A reception on simulated devices, each in its own process, with a synthetic person at the desk."""

import itertools
import math
import time
from contextlib import contextmanager
from dataclasses import dataclass

from biostation.edge.sessions.messages import Caller, EnrolRequest, Scope, VerifyRequest
from biostation.edge.sessions.reception import Reception
from biostation.edge.station.attendant import Attendant
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.demo.visitors import Visitors
from biostation.workflows.rig import Rig
from biostation.workflows.throwaway import throwaway_home

MANAGER = Caller(name="manager", channel="python", scopes=frozenset(Scope))
FREE_PORTS = "[http]\nport = 0\n[mqtt]\nport = 0\n"
_references = (f"test-{number}" for number in itertools.count())


def wait_for(condition, timeout_s=120):
    """The condition's first true value. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


@dataclass
class RunningStation:
    reception: Reception
    rig: Rig
    visitors: Visitors
    person: Attendant

    def outcome(self, reference):
        """The session's record, once it has finished."""
        wait_for(lambda: self.reception.session(reference, MANAGER).state == "finished")
        return next(record for record in self.reception.history(MANAGER) if record.reference == reference)

    def start(self, client, **more):
        return self.reception.verify(
            VerifyRequest(reference=next(_references), client=client, **more), MANAGER
        ).reference

    def verify(self, client, person=0, **more):
        self.visitors.current = self.visitors.choices[person]
        return self.outcome(self.start(client, **more))

    def enrol(self, client, person=0, **more):
        self.visitors.current = self.visitors.choices[person]
        request = EnrolRequest(
            reference=next(_references), client=client, id_checked=True, consent=True, **{"distinct": True} | more
        )
        return self.outcome(self.reception.enrol(request, MANAGER).reference)


@contextmanager
def running_station(drivers=("neo-pen", "mr100"), config=FREE_PORTS, speed=math.inf):
    visitors = Visitors()
    with (
        throwaway_home(config) as home,
        Rig(drivers, speed) as rig,
        Reception(home, ModelStore(home.folder), rig, person := rig.person(visitors)) as reception,
    ):
        wait_for(lambda: all(health.state == "ready" for health in reception.devices()))
        yield RunningStation(reception, rig, visitors, person)
