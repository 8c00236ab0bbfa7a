"""A backup's file: its name, and the sealed tar archive inside it."""

import io
import os
import re
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, NamedTuple

from pydantic import BaseModel

from biostation.core.errors import InputError
from biostation.core.storage import leave_to_service, sync_folder
from biostation.edge.vault.keyring import Header
from biostation.edge.vault.recovery import Recipient, RecoveryKey, SealedWriter, unsealed_chunks

KIND = "backup"
MANIFEST_NAME = "manifest.json"
TIME_FORMAT = "%Y%m%dT%H%M%SZ"
_NAME = re.compile(r"([0-9a-f]{16})-([0-9a-f]{8})-(\d{6,})-(\d{8}T\d{6}Z)\.backup")


class Manifest(BaseModel):
    made_at: str
    life: str
    removals: int  # a list with fewer is older than the backup
    header: Header  # the vault's keys, so that the master key is not needed


class Backup(NamedTuple):
    life: str
    number: int  # it rises, whatever the clock does
    made_at: datetime
    vault_id: str
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / f"{self.vault_id}-{self.life}-{self.number:06}-{self.made_at:{TIME_FORMAT}}.backup"


def backups_in(folder: Path, vault_id: str | None = None, life: str | None = None) -> list[Backup]:
    """Within each life, oldest first."""
    names = filter(None, (_NAME.fullmatch(path.name) for path in folder.glob("*.backup")))
    return sorted(
        Backup(name[2], int(name[3]), datetime.strptime(name[4], TIME_FORMAT).replace(tzinfo=UTC), name[1], folder)
        for name in names
        if vault_id in (None, name[1]) and life in (None, name[2])
    )


def write_archive(backup: Backup, recipient: Recipient, manifest: Manifest, files: Mapping[str, Path]) -> None:
    """The file gets its name only when it is whole and on disk."""
    draft = backup.folder / f".{backup.vault_id}-{backup.life}.draft"
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        leave_to_service(draft)
        with draft.open("wb") as file:
            writer = SealedWriter(file, KIND, recipient)
            with tarfile.open(fileobj=writer, mode="w|") as archive:
                _add(archive, MANIFEST_NAME, io.BytesIO(manifest.model_dump_json().encode()))
                for name, path in files.items():
                    with path.open("rb") as source:
                        _add(archive, name, source)
            writer.finish()
            file.flush()
            os.fsync(file.fileno())
        draft.replace(backup.path)
        sync_folder(backup.folder)
    finally:
        draft.unlink(missing_ok=True)


def extract_archive(path: Path, key: RecoveryKey, folder: Path) -> Manifest:
    """Unpack the files into an empty folder. The manifest holds keys, and so is never written."""
    with path.open("rb") as file:
        chunks = unsealed_chunks(file, str(path), KIND, key)
        with tarfile.open(fileobj=_Stream(chunks), mode="r|") as archive:
            members = ((member.name, archive.extractfile(member) or io.BytesIO()) for member in archive)
            manifest = Manifest.model_validate_json(next(members)[1].read())
            for name, content in members:
                _store(content, folder, name)
        for _ in chunks:  # only the last chunk proves that the file is whole
            pass
    return manifest


def _add(archive: tarfile.TarFile, name: str, content: IO[bytes]) -> None:
    member = tarfile.TarInfo(name)
    member.size = content.seek(0, os.SEEK_END)
    content.seek(0)
    archive.addfile(member, content)


def _store(content: IO[bytes], folder: Path, name: str) -> None:
    if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
        raise InputError(f"The backup holds the file {name!r}, which is outside a home", "Use another backup.")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current = chunks, io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._chunks, b""))
        return self._current.readinto(buffer)
