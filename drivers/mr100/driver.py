"""The MR100 on a serial port, and its logs."""

from contextlib import ExitStack
from pathlib import Path

from pydantic import Field

from biostation.core.errors import InputError
from biostation.core.samples import Motion
from biostation.drivers.driver import Driver, Poll
from biostation.drivers.links.serial_port import Port, SerialLink
from biostation.drivers.mr100.log import read_log
from biostation.drivers.mr100.rows import RowLayout
from biostation.drivers.mr100.stream import RowStream


class Mr100Settings(RowLayout):
    port: Port | None = None  # logs are read without one
    baud: int = Field(115_200, gt=0, le=4_000_000)


class Mr100(Driver):
    trait = "gait"
    device_model = "MR100"
    Settings = Mr100Settings
    settings: Mr100Settings

    def _connect(self, resources: ExitStack) -> Poll:
        if not self.settings.port:
            raise InputError("The MR100 has no port", "Set port to its name under /dev/serial/by-id.")
        link = resources.enter_context(self.wire.link(SerialLink, self.settings.port, self.settings.baud))
        stream, self.usual_rate_hz = RowStream(self.settings), self.settings.rate_hz
        return lambda: stream.feed(link.receive(), self.wire.heard_s)

    def read_log(self, path: Path) -> Motion:
        return read_log(path, self.settings)
