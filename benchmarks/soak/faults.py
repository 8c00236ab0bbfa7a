"""Which fault strikes when, and how long each device then takes to come back."""

import itertools
import math
import random
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from benchmarks.soak.logbook import Logbook, Recovery, Strike
from benchmarks.soak.station_process import POLL_S, StationProcess, wait_for
from benchmarks.soak.surroundings import Broker, Disk
from biostation.edge.station.health import DeviceState
from biostation.workflows.rig import PROCESS_FAULTS

LASTING_FAULTS = ("unplug", "stall", "corrupt")
DEVICE_FAULTS = (*LASTING_FAULTS, *PROCESS_FAULTS)
SIGKILL, BROKER_DOWN, FULL_DISK, CLOCK_STEP = "SIGKILL", "broker down", "full disk", "clock step"
KINDS = (*DEVICE_FAULTS, SIGKILL, BROKER_DOWN, FULL_DISK, CLOCK_STEP)
SPARED = 1 / 3, 14 / 15  # no SIGKILL in this share of the run, so that one life is long enough to show a leak
AIMED_SHARE = 0.7  # wait for a capture, and strike its device
AIM_WAIT_S = 5.0
SHORTEST_S, LONGEST_S = 0.5, 7.0
CLOCK_STEPS_S = (-20 * 365 * 86_400, -3600, -30, 30, 3600, 365 * 86_400)
STEADY_S = 2.0  # a device is back once it has stayed ready this long
GIVE_UP_S = 60.0
MOST_AT_ONCE = 8


@dataclass(frozen=True)
class Fault:
    at_s: float
    kind: str
    device: str  # unless it is aimed and meets a capture
    aimed: bool
    lag_s: float  # after the capture began
    lasts_s: float
    clock_ahead_s: int


def plan_faults(seed: int, seconds: float, count: int, devices: Sequence[str]) -> list[Fault]:
    """Kinds are dealt from one shuffled pack after another, so each comes up about equally often."""
    chance = random.Random(f"faults {seed}")
    pack: list[str] = []
    plan = []
    for number in range(count):
        share = (number + chance.random()) / count
        allowed = [kind for kind in KINDS if kind != SIGKILL or not SPARED[0] < share < SPARED[1]]
        if not set(pack) & set(allowed):
            pack = chance.sample(KINDS, len(KINDS))
        kind = SIGKILL if number == 0 else next(kind for kind in pack if kind in allowed)
        pack.remove(kind)
        lag_s = chance.uniform(0, 0.2 if kind in DEVICE_FAULTS else 1.0)  # the longer one reaches the commit
        aimed, lasts_s = chance.random() < AIMED_SHARE, chance.uniform(SHORTEST_S, LONGEST_S)
        device, step_s = chance.choice(devices), chance.choice(CLOCK_STEPS_S)
        plan.append(Fault(share * seconds, kind, device, aimed, lag_s, lasts_s, step_s))
    return plan


class Saboteur:
    """Faults overlap, unless they strike the same thing."""

    def __init__(self, station: StationProcess, broker: Broker, disk: Disk, logbook: Logbook) -> None:
        self.in_session = False
        self._station, self._broker, self._disk, self._logbook = station, broker, disk, logbook
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def carry_out(self, plan: Sequence[Fault], stopping: threading.Event) -> None:
        began_s = time.monotonic()
        with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
            due = itertools.takewhile(lambda fault: not stopping.wait(began_s + fault.at_s - time.monotonic()), plan)
            list(pool.map(self._strike, due))

    def _strike(self, fault: Fault) -> None:
        device = self._aim(fault)
        with self._turns[device if fault.kind in DEVICE_FAULTS else fault.kind]:
            if fault.kind in DEVICE_FAULTS:  # after a SIGKILL, it may not yet have a process to strike
                wait_for(device, lambda: self._station.order("health")[device].state is DeviceState.READY)
            self._logbook.strikes.append(Strike(fault.kind, self.in_session))
            if fault.kind in DEVICE_FAULTS:
                self._strike_device(device, fault)
            elif fault.kind == SIGKILL:
                self._station.kill_and_restart()
            elif fault.kind == CLOCK_STEP:
                self._station.order("set_clock", fault.clock_ahead_s)
                time.sleep(fault.lasts_s)
                self._station.order("set_clock", 0)
            else:
                with self._broker.down() if fault.kind == BROKER_DOWN else self._disk.full(self._station.system):
                    time.sleep(fault.lasts_s)

    def _aim(self, fault: Fault) -> str:
        if fault.aimed:
            with suppress(TimeoutError):
                devices: list[str] = wait_for("a capture", lambda: self._station.order("capturing"), AIM_WAIT_S)
                time.sleep(fault.lag_s)
                return devices[0]
        return fault.device

    def _strike_device(self, device: str, fault: Fault) -> None:
        """When only its process is struck the device never left, so the time to notice that is counted too."""
        station = self._station
        life, restarts = station.life, station.order("health")[device].restarts
        returned_s = time.monotonic()
        station.order("inject", device, fault.kind)
        if fault.kind in LASTING_FAULTS:
            time.sleep(fault.lasts_s)
            returned_s = time.monotonic()
            station.order("restore", device)
        must_restart = fault.kind in ("hang", "kill")
        noticed, steady_since_s = False, math.inf
        while (now_s := time.monotonic()) - steady_since_s < STEADY_S and now_s - returned_s < GIVE_UP_S:
            health = station.order("health")[device]
            if station.life != life:
                return
            back = health.state is DeviceState.READY and health.restarts >= restarts + must_restart
            noticed |= not back or health.restarts > restarts
            steady_since_s = min(steady_since_s, time.monotonic()) if back else math.inf
            time.sleep(POLL_S)
        if noticed:
            self._logbook.recoveries.append(Recovery(device, fault.kind, steady_since_s - returned_s))
