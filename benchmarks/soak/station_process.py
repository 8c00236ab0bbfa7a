"""The station as seen from outside: a process to start, order about and kill."""

import itertools
import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

from benchmarks.soak import stage
from benchmarks.soak.logbook import Memory
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.sessions.messages import Scope
from biostation.edge.sessions.signing import Signer
from biostation.edge.station.health import DeviceState
from biostation.edge.verifier.home import CONFIG_NAME, Home

REPOSITORY = Path(__file__).parents[2]
PATIENCE_S = 120.0  # only keeps a failure from hanging
POLL_S = 0.05
SAMPLES_PER_VISIT = 100
STATION, TELLER, OPERATOR = "soak", "teller", "manager"

T = TypeVar("T")


def wait_for(what: str, condition: Callable[[], T | None], patience_s: float = PATIENCE_S) -> T:
    deadline_s = time.monotonic() + patience_s
    while not (value := condition()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"Waited {patience_s:.0f} s in vain for {what}")
        time.sleep(POLL_S)
    return value


@dataclass(frozen=True)
class Credential:
    secret: str  # the teller application's, which also serves as the operator's password
    public_key_pem: str


def make_home(folder: Path, key_file: Path, tables: str) -> Credential:
    folder.mkdir()
    (folder / CONFIG_NAME).write_text(f'name = "{STATION}"\nkey_file = "{key_file}"\n[http]\nport = 0\n{tables}')
    with Home.open(folder).vault as vault:
        teller = Accounts(vault).add_application(TELLER, (Scope.VERIFY, Scope.ENROL, Scope.RECEIVE))
        Accounts(vault).add_operator(OPERATOR, "manager", teller.secret)
        return Credential(teller.secret, Signer(vault).public_key_pem)


class StationProcess:
    """Any thread may use it. While the station is being restarted, orders wait."""

    def __init__(self, setting: stage.Setting, scratch: Path) -> None:
        self.life = 0
        self.log = scratch / "station.log"
        self._setting, self._scratch = setting, scratch
        self._visits = itertools.count(SAMPLES_PER_VISIT, SAMPLES_PER_VISIT)  # a repeated sample would be a replay
        self._seated = 0, 0
        self._turn = threading.RLock()

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._control.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(PATIENCE_S / 4)
        self._kill()

    def order(self, name: str, *arguments: object) -> Any:
        """Call a method of the `Stage`."""
        with self._turn:
            self._control.send((name, arguments))
            return self._answer()

    def seat(self, person: int) -> None:
        with self._turn:
            self._seated = person, next(self._visits)
            self.order("seat", *self._seated)

    def await_devices(self) -> None:
        wait_for("the devices", lambda: all(each.state is DeviceState.READY for each in self.order("health").values()))

    def kill_and_restart(self) -> None:
        with self._turn:
            self._kill()
            self._start()

    def weigh(self) -> Memory:
        with self._turn:
            own, devices = _rollup_bytes(self.system), Counter[str]()
            for child in self.system.children(recursive=True):
                devices += _rollup_bytes(child)
            sizes = own["Pss"] + devices["Pss"], own["Pss_Anon"], devices["Pss_Anon"]
            return Memory(time.monotonic(), self.life, *(size / 1e6 for size in sizes))

    def _start(self) -> None:
        """Returns at READY=1."""
        address = self._scratch / "notify"
        address.unlink(missing_ok=True)
        environment = os.environ | {"NOTIFY_SOCKET": str(address), "TMPDIR": str(self._scratch)}
        self._control, theirs = Pipe()
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, self.log.open("ab") as log:
            systemd.bind(str(address))
            systemd.settimeout(PATIENCE_S)
            self.life, self.started_s = self.life + 1, time.monotonic()
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-m", stage.__name__, str(theirs.fileno())],
                    cwd=REPOSITORY,
                    env=environment,
                    stderr=log,
                    pass_fds=[theirs.fileno()],
                )
            self.system = psutil.Process(self._process.pid)
            self._control.send((self._setting, self._seated))
            self.url: str = self._answer()
            wait_for("READY=1", lambda: systemd.recv(256) == b"READY=1")
            self.ready_after_s = time.monotonic() - self.started_s

    def _answer(self) -> Any:
        with suppress(EOFError, ConnectionError):
            if self._control.poll(PATIENCE_S):
                return self._control.recv()
        self._kill()
        raise ChildProcessError(f"The station has ended or hangs. Its log ends:\n{self.log.read_text()[-2000:]}")

    def _kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._control.close()


def _rollup_bytes(process: psutil.Process) -> Counter[str]:
    """Empty for a process that has just ended."""
    with suppress(OSError):
        sizes = re.findall(r"(\w+): +(\d+) kB", Path(f"/proc/{process.pid}/smaps_rollup").read_text())
        return Counter({name: 1024 * int(kibibytes) for name, kibibytes in sizes})
    return Counter()
