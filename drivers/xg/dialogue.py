"""Questions and their own answers, on a link whose packets carry no numbers."""

from collections.abc import Callable

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.links.serial_port import SerialLink
from biostation.drivers.wire import Wire
from biostation.drivers.xg.packets import FINGER_TIMEOUT_AT, Command, Packet, PacketReader, Reason, Status

ANSWER_DEADLINE_S = 3.0
USUAL_FINGER_TIMEOUT_S = 5
PROGRESS = (Status.PLACE_FINGER, Status.LIFT_FINGER)
RETAKEN = (Reason.NO_VEIN, Reason.DIFFERENT_FINGER)  # some firmware reports these and then scans again


class Dialogue:
    """The unit answers in order. So after a question that may still be open, a greeting flushes out its answers."""

    def __init__(self, link: SerialLink, wire: Wire, password: str) -> None:
        self._link = link
        self._wire = wire
        self._password = password
        self._finger_timeout_s = USUAL_FINGER_TIMEOUT_S
        self._in_step = False
        self._greet()

    def ask(self, question: Packet, placings: int = 0, on_asked: Callable[[], None] = lambda: None) -> Packet:
        """The final reply. The unit may wait for the finger to come and to go, `placings` times."""
        if not self._in_step:
            self._greet()
        self._in_step = False
        reply = self._exchange(question, 2 * placings * self._finger_timeout_s, on_asked)
        self._in_step = reply.failure not in (*RETAKEN, Reason.NOT_CONNECTED)
        return reply

    def _greet(self) -> None:
        self._link.send(Packet(Command.CANCEL).encode())
        if self._connect().failure == Reason.WRONG_PASSWORD:
            raise DeviceError(Fault.FORBIDDEN, "The vein unit refused the password", "Correct its password setting.")
        settings = self._exchange(Packet(Command.SETTINGS), 0)
        if settings.failure is not None:
            raise refusal(settings)
        self._finger_timeout_s = settings.data[FINGER_TIMEOUT_AT]
        self._in_step = True

    def _connect(self) -> Packet:
        """A unit that still waits for a finger may hear nothing else until it gives up."""
        deaf_until_s = self._wire.now() + self._finger_timeout_s
        while True:
            began_s = self._wire.now()
            try:
                return self._exchange(Packet(Command.CONNECT, self._password.encode()), 0)
            except DeviceError as error:
                if error.fault is not Fault.SILENT or began_s > deaf_until_s:
                    raise

    def _exchange(self, question: Packet, extra_s: float, on_asked: Callable[[], None] = lambda: None) -> Packet:
        self._link.receive()  # what came before the question cannot answer it
        self._link.send(question.encode(), secret=question.command == Command.CONNECT)
        on_asked()
        reader, deadline = PacketReader(), self._wire.now() + ANSWER_DEADLINE_S + extra_s
        while True:
            for reply in reader.feed(self._link.receive_before(deadline)):
                if reply.command == question.command and reply.data[0] not in PROGRESS:
                    return reply


def refusal(reply: Packet) -> DeviceError:
    cause = f"The vein unit refused command {reply.command:#04x} for reason {reply.data[1]:#04x}"
    return DeviceError(Fault.PROTOCOL, cause, "Check its capacity setting, then switch it off and on.")
