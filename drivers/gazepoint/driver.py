"""A Gazepoint tracker, over TCP from the computer that runs Gazepoint Control."""

import select
import socket
import time
from contextlib import ExitStack

from pydantic import Field

from biostation.core.errors import DeviceError, Fault
from biostation.core.validation import Strict
from biostation.drivers.driver import Driver, Poll
from biostation.drivers.gazepoint.messages import CHECK_ADDRESS, Message, MessageReader
from biostation.drivers.gazepoint.stream import GazeStream

ANSWER_S = 3.0
MOST_BYTES_A_READ = 1_000_000
LONGEST_SCREEN_SIDE_PX = 32_768
# BEST is the mean of the valid eyes, without the fixation filter that would hide saccades. DATA starts the stream.
SWITCHES = ("ENABLE_SEND_COUNTER", "ENABLE_SEND_TIME", "ENABLE_SEND_POG_BEST", "ENABLE_SEND_DATA")

START_SERVER = f"Start Gazepoint Control, and let it through its computer's firewall. {CHECK_ADDRESS}"


class GazepointSettings(Strict):
    host: str = Field(min_length=1)
    port: int = Field(4242, gt=0, lt=2**16)


class Gazepoint(Driver):
    trait = "gaze"
    device_model = "Gazepoint"
    Settings = GazepointSettings
    settings: GazepointSettings

    def _connect(self, resources: ExitStack) -> Poll:
        server = _Server(self.settings, resources)
        product = server.ask("GET", "PRODUCT_ID")
        self.device_model = f"Gazepoint {product.get('VALUE', '')}".strip()
        stream = GazeStream(_screen_px(server.ask("GET", "SCREEN_SIZE")))
        for switch in SWITCHES:
            if server.ask("SET", switch, STATE="1").get("STATE") != "1":
                raise DeviceError(Fault.PROTOCOL, f"The eye tracker refused {switch}", "Update Gazepoint Control.")
        return lambda: stream.feed(server.receive(0), time.monotonic())


class _Server:
    def __init__(self, settings: GazepointSettings, resources: ExitStack) -> None:
        self._name = f"The eye tracker's server at {settings.host}:{settings.port}"
        self._reader = MessageReader()
        try:
            self._socket = resources.enter_context(socket.create_connection((settings.host, settings.port), ANSWER_S))
        except (OSError, ValueError):
            raise DeviceError(Fault.ABSENT, f"{self._name} cannot be reached", START_SERVER) from None

    def ask(self, verb: str, subject: str, **values: str) -> dict[str, str]:
        """The values of the answer, or none if it is a refusal. Records and other news may come before it."""
        try:
            self._socket.sendall(Message(verb, {"ID": subject, **values}).encode())
        except OSError:
            raise self._gone() from None
        deadline_s = time.monotonic() + ANSWER_S
        while (left_s := deadline_s - time.monotonic()) > 0:
            for tag, answer in self.receive(left_s):
                if tag in ("ACK", "NACK") and answer.get("ID", subject) == subject:
                    return answer if tag == "ACK" else {}
        raise DeviceError(Fault.SILENT, f"{self._name} does not answer", CHECK_ADDRESS)

    def receive(self, timeout_s: float) -> list[Message]:
        data = b""
        try:
            while len(data) < MOST_BYTES_A_READ and select.select([self._socket], [], [], 0 if data else timeout_s)[0]:
                if more := self._socket.recv(2**16):
                    data += more
                elif data:
                    break  # the next call meets the end again
                else:
                    raise self._gone()
        except OSError:
            raise self._gone() from None
        return self._reader.feed(data) if data else []

    def _gone(self) -> DeviceError:
        return DeviceError(Fault.ABSENT, f"{self._name} closed the connection", START_SERVER)


def _screen_px(answer: dict[str, str]) -> tuple[int, int]:
    try:
        width, height = int(answer["WIDTH"]), int(answer["HEIGHT"])
    except (KeyError, ValueError):
        width = height = 0
    if not all(0 < side <= LONGEST_SCREEN_SIDE_PX for side in (width, height)):
        remedy = "Select the client's screen in Gazepoint Control."
        raise DeviceError(Fault.PROTOCOL, "The eye tracker does not know its screen's size", remedy)
    return width, height
