"""One soak, from an empty home to a full logbook."""

import itertools
import random
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.soak.faults import Fault, Saboteur
from benchmarks.soak.logbook import Audited, Logbook, Visit
from benchmarks.soak.stage import Setting
from benchmarks.soak.station_process import StationProcess, make_home, wait_for
from benchmarks.soak.surroundings import Broker, Disk
from benchmarks.soak.teller import Receiver, Teller, results_in
from biostation.core.errors import VaultError
from biostation.drivers import DRIVERS
from biostation.edge.mqtt.address import LOOPBACK
from biostation.edge.sessions.messages import SessionView, Verdict
from biostation.edge.verifier.home import Home

KITS = (  # what each client enrols with
    ("neo-pen", "microphone", "mr100"),
    ("metawear-pen", "xg-vein", "witmotion-ble"),
    ("colour-camera", "realsense", "r503", "infrared-camera"),
    ("gazepoint", "palmsecure", "witmotion-serial"),
)
SPEED = 10.0  # of the recordings, so that a session takes a second or two
SESSION_EVERY_S = 3.2
IMPOSTOR_EVERY = 3
PEOPLE = 40  # the first ones are the clients
SWITCHED_OFF_SHARE = 0.2
ACTIVITIES = {"standard": 6, "high": 2, "critical": 2}  # with their weights
MEMORY_EVERY_S = 5.0
BACKLOG_WAIT_S = 1.0
UNFORESEEN = ("raised through:", "Traceback (most", " in a request")  # how the station's log shows a bug
TABLES = """
[mqtt]
host = "{host}"
port = {port}
[sessions]
deadline_s = 30
[vein_unit]
fmr = 1e-4
fnmr = 1e-2
"""


def soak(scratch: Path, seed: int, faults: Sequence[Fault], kits: Sequence[Sequence[str]] = KITS) -> Logbook:
    """Sessions go on until the last fault is over."""
    with ExitStack() as parts:
        broker, disk = parts.enter_context(Broker(scratch)), parts.enter_context(Disk(scratch / "disk"))
        home = disk.folder / "home"
        credential = make_home(home, scratch / "vault.key", TABLES.format(host=LOOPBACK, port=broker.port))
        logbook = Logbook(credential.public_key_pem)
        receiver = parts.enter_context(Receiver(broker.port, credential, logbook))
        with (
            StationProcess(Setting(home, tuple(DRIVERS.names()), SPEED), scratch) as station,
            closing(Teller(station, credential)) as teller,
        ):
            saboteur = Saboteur(station, broker, disk, logbook)
            branch = Branch(station, teller, receiver, saboteur, logbook, kits, random.Random(f"visits {seed}"))
            try:
                branch.enrol_clients()
                branch.work_through(faults)
                branch.close_the_books()
            except (TimeoutError, ChildProcessError, RuntimeError) as error:
                logbook.mishaps.append(str(error))
        _read_audit_trail(home, logbook)
    lines = station.log.read_text().splitlines()
    logbook.mishaps += [f"The log says: {line}" for line in lines if any(sign in line for sign in UNFORESEEN)]
    return logbook


@dataclass(frozen=True)
class Branch:
    station: StationProcess
    teller: Teller
    receiver: Receiver
    saboteur: Saboteur
    logbook: Logbook
    kits: Sequence[Sequence[str]]
    chance: random.Random

    def enrol_clients(self) -> None:
        self.station.await_devices()
        for person, kit in enumerate(self.kits):
            self.station.seat(person)
            client = f"client-{person}"
            self.logbook.visits.append(Visit(self.teller.enrol(client, kit), "enrol", client))
        self.station.order("take_captures")

    def work_through(self, faults: Sequence[Fault]) -> None:
        stopping, began_s = threading.Event(), time.monotonic()
        with ThreadPoolExecutor() as pool:
            sabotage = pool.submit(self.saboteur.carry_out, faults, stopping)
            weighing = pool.submit(self._weigh, stopping)
            try:
                for number in itertools.count():
                    time.sleep(max(began_s + number * SESSION_EVERY_S - time.monotonic(), 0))
                    if sabotage.done():
                        break
                    self._verify(f"visit-{number}", impostor=number % IMPOSTOR_EVERY == 1)
            finally:
                stopping.set()
        sabotage.result()
        weighing.result()

    def close_the_books(self) -> None:
        """With all faults over, each client is verified once more. Then every result is fetched again."""
        self.station.await_devices()
        for person in range(len(self.kits)):
            self._hold(Visit(f"farewell-{person}", "verify", f"client-{person}", "standard"), person, by_mqtt=True)
        for visit in self.logbook.visits:
            self.logbook.looked_up += results_in(self.teller.look_up(visit.reference))
        wait_for("an empty outbox", self._outbox_drained)

    def _verify(self, reference: str, *, impostor: bool) -> None:
        chance = self.chance
        client = chance.randrange(len(self.kits))
        person = chance.choice([other for other in range(PEOPLE) if other != client]) if impostor else client
        [activity] = chance.choices(list(ACTIVITIES), list(ACTIVITIES.values()))
        switched_off = [DRIVERS[chance.choice(self.kits[client])].trait] if chance.random() < SWITCHED_OFF_SHARE else []
        for trait in switched_off:
            self.teller.switch(trait, enabled=False)
        visit = Visit(reference, "verify", f"client-{client}", activity, impostor)
        view = self._hold(visit, person, by_mqtt=chance.random() < 0.5)
        self.logbook.captures += self.station.order("take_captures")
        if view.outcome is Verdict.REFER:
            self.teller.rule(reference, approve=not impostor)
        for trait in switched_off:
            self.teller.switch(trait, enabled=True)

    def _hold(self, visit: Visit, person: int, *, by_mqtt: bool) -> SessionView:
        """A command that MQTT leaves unanswered is repeated over HTTP, so some requests arrive twice."""
        request = {"reference": visit.reference, "client": visit.client, "activity": visit.activity}
        self.station.seat(person)
        self.logbook.visits.append(visit)
        if not (by_mqtt and self.receiver.start(visit.kind, request)):
            self.logbook.told += results_in(self.teller.start(visit.kind, request))
        self.saboteur.in_session = True
        view = self.teller.await_result(visit.reference)
        self.saboteur.in_session = False
        self.logbook.told += results_in(view)
        return view

    def _weigh(self, stopping: threading.Event) -> None:
        while not stopping.wait(MEMORY_EVERY_S):
            self.logbook.memory.append(self.station.weigh())

    def _outbox_drained(self) -> bool:
        self.receiver.ask_for_backlog()
        time.sleep(BACKLOG_WAIT_S)
        return not self.station.order("outbox_depth")


def _read_audit_trail(home: Path, logbook: Logbook) -> None:
    try:
        with Home.open(home).vault as vault:
            vault.verify_audit()
            histories = [vault.events(), *(vault.client(client.name).history for client in vault.clients())]
    except VaultError as error:
        logbook.audit_damage = str(error)
        return
    for entry in itertools.chain(*histories):
        if entry.event.endswith(" session"):
            kind, details = entry.event.removesuffix(" session"), entry.details
            logbook.audited.append(Audited(details["reference"], kind, details["outcome"], details["reason"]))
