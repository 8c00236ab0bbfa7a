"""Lists of sample files."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from biostation.core.files.table import Column, Table, read_table

CLIENT = Column("client", frozenset({"client", "clientid", "clientname", "person", "subject", "user"}))
FILE = Column("file", frozenset({"file", "filename", "filepath", "path"}))


@dataclass(frozen=True)
class ListedFile:
    written: str
    path: Path


def read_enrolment_list(path: Path) -> dict[str, list[ListedFile]]:
    table = read_table(path, (CLIENT, FILE))
    clients: dict[str, list[ListedFile]] = {}
    spellings: dict[str, str] = {}
    for row, (written, file) in enumerate(zip(_filled(table, CLIENT), _files(table), strict=True)):
        client = unicodedata.normalize("NFC", written)
        first = spellings.setdefault(unicodedata.normalize("NFKC", client).casefold().rstrip("."), client)
        if client != first:
            raise table.error_at(row, f"{client!r} may or may not be the client {first!r}")
        clients.setdefault(client, []).append(file)
    return clients


def read_probe_list(path: Path) -> list[ListedFile]:
    return _files(read_table(path, (FILE,)))


def _files(table: Table) -> list[ListedFile]:
    """A relative name is looked for beside the list, then in the working folder."""

    def found(written: str) -> Path:
        named = Path(written.replace("\\", "/"))
        beside_list = table.path.parent / named
        return named if named.exists() and not beside_list.exists() else beside_list

    return [ListedFile(written, found(written)) for written in _filled(table, FILE)]


def _filled(table: Table, column: Column) -> list[str]:
    cells = table.texts(column)
    for row, cell in enumerate(cells):
        if not cell or any(unicodedata.category(char) == "Cc" for char in cell):
            raise table.error_at(row, f"{column.name} is empty or holds a control character")
    return cells
