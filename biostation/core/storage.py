"""Files that survive a power cut whole."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

SERVICE_USER = "biostation"


def write_atomically(path: Path, content: bytes, *, replace: bool = True) -> None:
    """Write a file that only its owner can read. Without `replace`, an existing file raises FileExistsError."""
    make_folder(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            leave_to_service(Path(draft))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A new name is durable only once its folder is."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_folder(folder: Path) -> None:
    """Private to its owner. The folders above it are made as usual."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for each in reversed(missing):
        leave_to_service(each)


def leave_to_service(path: Path) -> None:
    """What root has just made in a folder of the service's user must be that user's, or the service cannot read it."""
    if _is_root() and (folder := path.parent.stat()).st_uid != 0:
        with suppress(KeyError):  # an owner without a name
            if path.parent.owner() == SERVICE_USER:
                os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def hand_over(folder: Path) -> None:
    """As root, give all that is in a folder to the folder's owner. No link can lead this outside."""
    if not (_is_root() and folder.is_dir() and (owner := folder.stat()).st_uid != 0):
        return
    for _, folders, files, descriptor in os.fwalk(folder.resolve()):
        for name in folders + files:
            with suppress(OSError):  # the service has just removed it, or the disk is read-only
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                if status.st_uid != owner.st_uid and (stat.S_ISDIR(status.st_mode) or status.st_nlink == 1):
                    os.chown(name, owner.st_uid, owner.st_gid, dir_fd=descriptor, follow_symlinks=False)


def _is_root() -> bool:
    return os.name == "posix" and os.geteuid() == 0
