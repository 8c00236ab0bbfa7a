"""The thread that keeps one device's process alive and hands out its stream."""

import logging
import threading
import time

import psutil

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.chunk import MOST_BUFFERED_S, Chunk
from biostation.drivers.hosting.backoff import Backoff
from biostation.drivers.hosting.channel import BROKEN, Failed, Opened, Streaming, Vitals
from biostation.drivers.hosting.host import FAREWELL_S
from biostation.drivers.hosting.setup import Setup
from biostation.edge.station.supervision.audience import Feed, Member
from biostation.edge.station.supervision.condition import Condition
from biostation.edge.station.supervision.launcher import Launcher
from biostation.edge.station.supervision.process import DeviceProcess

HUNG_S = 3.0  # without a heartbeat
HUNG_WHILE_OPENING_S = 15.0  # loading a native library holds the heartbeat up
LONGEST_STEP_S = 45.0  # longer than any driver's own deadlines for opening
MOST_TRIES = 200  # by one process, so that what a library leaks at each cannot add up for months

RESTARTING = "The station restarts it. If this repeats, unplug the device and plug it in again."


class Supervisor:
    def __init__(self, setup: Setup, condition: Condition) -> None:
        self.setup = setup
        self.condition = condition
        self.process: DeviceProcess | None = None
        self._device = condition.health.device
        self._changing = threading.RLock()  # guards the audience, and its order with the device's faults
        self._audience: frozenset[Member] = frozenset()
        self._backoff = Backoff()
        self._stopping = threading.Event()
        self._stopped_by = self._closed = DeviceError(
            Fault.ABSENT, f"The station has closed {self._device}", "Start the station again."
        )
        self._thread: threading.Thread | None = None

    def start(self, launcher: Launcher) -> None:
        self._stopping.clear()
        self._backoff.reset()
        self._thread = threading.Thread(target=self._run, args=(launcher,), name=self._device, daemon=True)
        self._thread.start()

    def stop(self, reason: DeviceError | None = None) -> None:
        self._stopped_by = reason or self._closed
        self._stopping.set()
        if process := self.process:
            process.channel.hang_up()

    def wait_until_stopped(self) -> None:
        if self._thread:
            self._thread.join(FAREWELL_S)
            if process := self.process:
                process.kill()
            self._thread.join()

    def ready_process(self) -> DeviceProcess:
        with self._changing:
            self.condition.require_ready()
            assert self.process
            return self.process

    def open_feed(self) -> tuple[Feed, DeviceProcess]:
        with self._changing:
            process, feed = self.ready_process(), Feed()
            self.admit(feed)
            return feed, process

    def admit(self, member: Member) -> None:
        with self._changing:
            self._seat(self._audience | {member})

    def dismiss(self, member: Member) -> None:
        with self._changing:
            self._seat(self._audience - {member})

    def _seat(self, audience: frozenset[Member]) -> None:
        before, self._audience = self._audience, audience
        if self.process and bool(before) != bool(audience):
            self.process.tell(Streaming(bool(audience)))

    def _run(self, launcher: Launcher) -> None:
        while True:
            try:
                process = DeviceProcess(*launcher.launch())
            except (OSError, psutil.Error) as error:
                cause = f"No process can be started for {self._device} ({type(error).__name__})"
                self._fail(DeviceError(Fault.ABSENT, cause, "Check this computer's memory and its limit on processes."))
            else:
                process.end(self._fail(self._attend(process)))
                self.process = None
            if self._stopping.wait(self._backoff.next_pause_s()):
                self._fail(self._stopped_by)
                return
            self.condition.restarted()

    def _attend(self, process: DeviceProcess) -> DeviceError:
        """Returns why the process must end."""
        with self._changing:
            process.tell(self.setup)
            process.tell(Streaming(bool(self._audience)))
            self.process = process
        try:
            return self._await_device(process) or self._serve(process)
        except TimeoutError:
            return self._hung()
        except BROKEN:
            return DeviceError(Fault.ABSENT, f"The process of {self._device} has ended", RESTARTING)
        except Exception:  # or this thread would end, and the device would pass for ready for ever
            logging.getLogger(__name__).exception("The supervision of %s failed", self._device)
            return DeviceError(Fault.PROTOCOL, f"The supervision of {self._device} failed", RESTARTING)

    def _await_device(self, process: DeviceProcess) -> DeviceError | None:
        """None once the device works."""
        tries = 0
        while not self._stopping.is_set():
            match process.next_news(HUNG_WHILE_OPENING_S):
                case Opened() as opened:
                    self.condition.opened(opened)
                    return None
                case Failed(error):
                    self._fail(error)
                    if (tries := tries + 1) == MOST_TRIES:
                        return error
                case Vitals(busy_s=busy_s) if busy_s > LONGEST_STEP_S:
                    return self._hung()
        return self._stopped_by

    def _serve(self, process: DeviceProcess) -> DeviceError:
        while True:
            match process.next_news(HUNG_S):
                case Chunk() as chunk:
                    for member in self._audience:
                        member.put(chunk)
                case Failed(error):
                    return error
                case Vitals() as vitals:
                    if failure := self._judge(vitals):
                        return failure

    def _judge(self, vitals: Vitals) -> DeviceError | None:
        """A slow device stays open, as only its rate can show that it has recovered."""
        self.condition.measured(vitals)
        if slowness := self.condition.slowness(vitals):
            self._fail(slowness)
        else:
            self.condition.works()
        if self.condition.stable:
            self._backoff.reset()
        self._dismiss_idle_feeds()
        return self._hung() if vitals.busy_s > LONGEST_STEP_S else self.condition.staleness(vitals)

    def _dismiss_idle_feeds(self) -> None:
        """A capture made outside `Desk.using` does not say when it ends."""
        for feed in self._feeds():
            if time.monotonic() - feed.read_s > MOST_BUFFERED_S:
                feed.fail(DeviceError(Fault.SILENT, f"The stream of {self._device} lay unread", "Capture again."))
                self.dismiss(feed)

    def _fail(self, failure: DeviceError) -> DeviceError:
        stopping = self._stopping.is_set()
        failure = self._stopped_by if stopping else failure
        with self._changing:
            self.condition.fails(failure, expected=stopping)
            for feed in self._feeds():
                feed.fail(failure)
                self.dismiss(feed)
        return failure

    def _feeds(self) -> list[Feed]:
        return [member for member in self._audience if isinstance(member, Feed)]

    def _hung(self) -> DeviceError:
        return DeviceError(Fault.SILENT, f"The process of {self._device} hangs", RESTARTING)
