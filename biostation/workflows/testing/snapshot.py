"""A test's own home, as a copy of a snapshot."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from biostation.core.config import read_toml
from biostation.core.errors import InputError
from biostation.edge.verifier.home import CONFIG_NAME, Home
from biostation.simulators.stage import SCENE_NAME

# A test must reach no broker, centre or backup of the home that it was copied from.
OWN_TABLES = {"mqtt": {"port": 0}, "http": {"port": 0}}
LEFT_OUT = ("devices", "central", "backups")
PASSING = shutil.ignore_patterns("*.lock", "*.sock", "*-shm", SCENE_NAME, "loans")


def lay_home(folder: Path, snapshot: Path | None, settings: Mapping[str, object]) -> None:
    """The copy has all that the vault remembers: clients, samples already seen and lock-outs."""
    inherited: dict[str, object] = {"key_file": str(folder.parent / "vault.key")}
    if snapshot:
        inherited = _copied(Path(snapshot).absolute(), folder)
    folder.mkdir(mode=0o700, exist_ok=True)
    kept = {key: value for key, value in inherited.items() if key not in LEFT_OUT}
    (folder / CONFIG_NAME).write_text(tomlkit.dumps({**kept, **OWN_TABLES, **settings}), encoding="utf-8")


def _copied(snapshot: Path, folder: Path) -> dict[str, object]:
    if not Home.exists(snapshot):
        raise InputError(f"The snapshot {snapshot} holds no vault", "Name a test home, or fill one with make_rig.")
    with Home.open(snapshot).vault as vault:
        if vault.live or not vault.store.exclusive:
            raise InputError(f"{snapshot} is a live or a shared vault", "A snapshot is a test home of its own.")
        with vault.transaction():  # nobody else writes meanwhile
            shutil.copytree(snapshot, folder, ignore=PASSING)
    return {**read_toml(snapshot / CONFIG_NAME), "key_file": str(vault.key_file)}
