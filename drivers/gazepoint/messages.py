"""The Open Gaze API's lines: one self-closing XML element each."""

import re
from typing import NamedTuple

from biostation.core.errors import DeviceError, Fault

LONGEST_LINE_BYTES = 16_384
CHECK_ADDRESS = "Set host and port to those of Gazepoint Control."

# Not an XML parser: the examples in the maker's manual have stray spaces and missing quotes.
_TAG = re.compile(r"\s*<\s*(\w+)")
_ATTRIBUTE = re.compile(r'\b(\w++)\s*+=\s*+"([^"]*+)"')


class Message(NamedTuple):
    tag: str
    values: dict[str, str]

    def encode(self) -> bytes:
        attributes = "".join([f'{name}="{value}" ' for name, value in self.values.items()])
        return f"<{self.tag} {attributes}/>\r\n".encode()


class MessageReader:
    """Takes bytes that are split anywhere, and passes over lines that hold no element."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Message]:
        pieces = (self._unfinished + data).split(b"\n")
        if max(map(len, pieces)) > LONGEST_LINE_BYTES:
            cause = f"The eye tracker's server sent a line of over {LONGEST_LINE_BYTES} bytes"
            raise DeviceError(Fault.PROTOCOL, cause, CHECK_ADDRESS)
        self._unfinished = pieces.pop()
        lines = (piece.decode("latin-1") for piece in pieces)
        return [Message(tag[1], dict(_ATTRIBUTE.findall(line))) for line in lines if (tag := _TAG.match(line))]
