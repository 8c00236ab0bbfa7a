"""A Gazepoint tracker, over TCP from the computer that runs Gazepoint Control."""

from contextlib import ExitStack

from pydantic import Field

from biostation.core.errors import DeviceError, Fault
from biostation.core.validation import Strict
from biostation.drivers.driver import Driver, Poll
from biostation.drivers.gazepoint.messages import CHECK_ADDRESS, Message, MessageReader
from biostation.drivers.gazepoint.stream import GazeStream
from biostation.drivers.links.tcp import TcpLink
from biostation.drivers.wire import Wire

ANSWER_S = 3.0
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
    screen_px: tuple[int, int]  # known once it is open

    def _connect(self, resources: ExitStack) -> Poll:
        server = _Server(self.settings, self.wire, resources)
        product = server.ask("GET", "PRODUCT_ID")
        self.device_model = f"Gazepoint {product.get('VALUE', '')}".strip()
        serial_number = server.ask("GET", "SERIAL_ID").get("VALUE", "").strip()
        self.wire.serial_number = serial_number if serial_number.strip("0") else None
        self.screen_px = _screen_px(server.ask("GET", "SCREEN_SIZE"))
        stream = GazeStream(self.screen_px)
        for switch in SWITCHES:
            if server.ask("SET", switch, STATE="1").get("STATE") != "1":
                raise DeviceError(Fault.PROTOCOL, f"The eye tracker refused {switch}", "Update Gazepoint Control.")
        return lambda: stream.feed(server.receive(0), self.wire.heard_s)


class _Server:
    def __init__(self, settings: GazepointSettings, wire: Wire, resources: ExitStack) -> None:
        self._name = f"The eye tracker's server at {settings.host}:{settings.port}"
        self._reader = MessageReader()
        self._wire = wire
        self._link = resources.enter_context(wire.link(TcpLink, settings.host, settings.port, self._absent))

    def ask(self, verb: str, subject: str, **values: str) -> dict[str, str]:
        """The values of the answer, or none if it is a refusal. Records and other news may come before it."""
        self._link.send(Message(verb, {"ID": subject, **values}).encode())
        deadline_s = self._wire.now() + ANSWER_S
        while (left_s := deadline_s - self._wire.now()) > 0:
            for tag, answer in self.receive(left_s):
                if tag in ("ACK", "NACK") and answer.get("ID", subject) == subject:
                    return answer if tag == "ACK" else {}
        raise DeviceError(Fault.SILENT, f"{self._name} does not answer", CHECK_ADDRESS)

    def receive(self, timeout_s: float) -> list[Message]:
        data = self._link.receive_within(timeout_s)
        return self._reader.feed(data) if data else []

    def _absent(self, what_happened: str) -> DeviceError:
        return DeviceError(Fault.ABSENT, f"{self._name} {what_happened}", START_SERVER)


def _screen_px(answer: dict[str, str]) -> tuple[int, int]:
    try:
        width, height = int(answer["WIDTH"]), int(answer["HEIGHT"])
    except (KeyError, ValueError):
        width = height = 0
    if not all(0 < side <= LONGEST_SCREEN_SIDE_PX for side in (width, height)):
        remedy = "Select the client's screen in Gazepoint Control."
        raise DeviceError(Fault.PROTOCOL, "The eye tracker does not know its screen's size", remedy)
    return width, height
