"""Where the audit trail ends, noted in a file outside the database."""

import hmac
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from biostation.core.sealing import Key, damaged, refuse_newer
from biostation.core.storage import write_atomically
from biostation.edge.vault.sqlite_store import explained

HEAD_FILE = "audit.head"
HEAD_VERSION = 1


class Position(NamedTuple):
    entries: int
    link: bytes


START = Position(0, b"")


class Head:
    """Each lane's last entry that is known to be committed. It may lag behind the database, and never runs ahead."""

    def __init__(self, folder: Path, root: Key) -> None:
        self.path = folder / HEAD_FILE
        self._key = root.derive("audit head")

    def read(self) -> dict[int, Position]:
        ends, tag = read_unverified_head(self.path)
        if not hmac.compare_digest(tag, self._tag(ends)):
            raise damaged(f"{self.path} was altered, or belongs to another vault")
        return ends

    def write(self, ends: Mapping[int, Position]) -> None:
        lanes = [{"lane": lane, "entries": end.entries, "link": end.link.hex()} for lane, end in ends.items()]
        fields = {"version": HEAD_VERSION, "lanes": lanes, "tag": self._tag(ends).hex()}
        with explained(self.path):
            write_atomically(self.path, f"{json.dumps(fields)}\n".encode())

    def _tag(self, ends: Mapping[int, Position]) -> bytes:
        return self._key.tag(HEAD_VERSION, *(part for lane, end in ends.items() for part in (lane, *end)))


def read_unverified_head(path: Path) -> tuple[dict[int, Position], bytes]:
    with explained(path):
        try:
            fields = json.loads(path.read_bytes())
            refuse_newer(str(path), fields["version"], HEAD_VERSION)
            ends = {
                int(end["lane"]): Position(int(end["entries"]), bytes.fromhex(end["link"])) for end in fields["lanes"]
            }
            return ends, bytes.fromhex(fields["tag"])
        except FileNotFoundError:
            raise damaged(f"{path} is missing, so the audit trail may have been cut short") from None
        except (ValueError, KeyError, TypeError, OverflowError):
            raise damaged(f"{path} is damaged") from None
