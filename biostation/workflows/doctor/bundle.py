"""Diagnostics for support. No file of the home is copied, or even named: each member is written from known fields."""

import io
import json
import platform
import re
import subprocess
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import psutil

from biostation.core.errors import InputError
from biostation.core.progress import Notice, no_notice
from biostation.core.storage import write_atomically
from biostation.edge.verifier.home import config_of, home_folder
from biostation.workflows.doctor.examination import examine

JOURNAL = ("journalctl", "--unit=biostation", "--lines=5000", "--output=short-iso", "--no-pager", "--quiet")
JOURNAL_DEADLINE_S = 20
WITHHELD = "(withheld)"
PRIVATE_SETTING = re.compile(r"pass|secret|token|credential|recording|(^|_)(key|pin|code)$", re.IGNORECASE)
SECRET_IN_ADDRESS = re.compile(r"(?<=://)[^\s\"]+(?=@)|(?<=/client#)\w+")


def write_bundle(path: Path, home: Path | None = None, notice: Notice = no_notice) -> list[str]:
    """Returns the names of the members."""
    if path.exists():
        raise InputError(f"{path} exists already", "Name a new file.")
    folder = home_folder(home)
    members = {"doctor.json": examine(folder, notice).model_dump_json(indent=2), "system.json": _json(_system())}
    with suppress(InputError):  # the doctor has said why
        members["settings.json"] = _json(_public(config_of(folder).model_dump(mode="json")))
    with suppress(OSError, subprocess.SubprocessError):  # no systemd
        journal = subprocess.run(JOURNAL, capture_output=True, check=True, timeout=JOURNAL_DEADLINE_S).stdout
        members["service.log"] = journal.decode(errors="replace")
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, SECRET_IN_ADDRESS.sub(WITHHELD, text))
    write_atomically(path, content.getvalue(), replace=False)
    return list(members)


def _system() -> dict[str, object]:
    return {
        "format": 1,
        "platform": platform.platform(),
        "python": platform.python_version(),
        "cores": psutil.cpu_count(),
        "load": psutil.getloadavg(),
        "memory_bytes": psutil.virtual_memory()._asdict(),
        "booted_s": psutil.boot_time(),
        "packages": dict(sorted((each.name, each.version) for each in metadata.distributions() if each.name)),
    }


def _public(settings: object) -> object:
    if isinstance(settings, list):
        return list(map(_public, settings))
    if not isinstance(settings, dict):
        return settings
    return {
        key: WITHHELD if PRIVATE_SETTING.search(key) and value is not None else _public(value)
        for key, value in settings.items()
    }


def _json(value: object) -> str:
    return json.dumps(value, indent=2)
