"""One program at a time uses a home's devices; another is told who has them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from biostation.core.errors import DeviceError, Fault
from biostation.core.storage import leave_to_service

LOCK_NAME = "desk.lock"
HOLDER_NAME = "desk.holder"
PROBE_S = 0.5  # a program that only looks whether a lock is held has let go of it by then


@contextmanager
def desk_held(home: Path, holder: str) -> Iterator[None]:
    if not (held := _take(home, PROBE_S)):
        remedy = "Wait until it is done. While the service runs, use its screen, HTTP or MQTT."
        raise DeviceError(Fault.BUSY, f"The desk is taken by {_named_holder(home)}", remedy)
    with held:
        name_holder(home, holder)
        yield


def desk_holder(home: Path) -> str | None:
    """Who has the desk now, if anyone."""
    if held := _take(home, 0):
        with held:
            return None
    return _named_holder(home)


def name_holder(home: Path, holder: str) -> None:
    with suppress(OSError):  # only a courtesy, so a full disk must not stop anything here
        (home / HOLDER_NAME).write_text(holder, encoding="utf-8")
        leave_to_service(home / HOLDER_NAME)


def _named_holder(home: Path) -> str:
    name = ""
    with suppress(OSError):
        name = (home / HOLDER_NAME).read_text(encoding="utf-8")
    return name or "another program"


def _take(home: Path, patience_s: float) -> AbstractContextManager[object] | None:
    from filelock import FileLock, Timeout  # slow to import, and work on files never gets here

    try:
        held = FileLock(home / LOCK_NAME, thread_local=False).acquire(patience_s)
    except Timeout:
        return None
    leave_to_service(home / LOCK_NAME)
    return held
