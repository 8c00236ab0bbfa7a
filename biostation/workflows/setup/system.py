"""The service's place in the system: its user, its unit and the udev rules."""

import os
import re
import shutil
from importlib.resources import files
from pathlib import Path

import biostation
from biostation.core.config import Config
from biostation.core.errors import InputError
from biostation.core.storage import SERVICE_USER, hand_over
from biostation.edge.verifier.home import CONFIG_NAME, FIRST_BOOT_NAME, SYSTEM_HOME, Home
from biostation.workflows.setup.changes import Changes
from biostation.workflows.setup.layout import SYSTEM_CACHE, SYSTEM_KEY, USUAL_PROGRAM, Layout

UNIT, FIRST_BOOT_UNIT = "biostation.service", "biostation-first-boot.service"
UNITS = Path("/etc/systemd/system")
ENABLED = UNITS / "multi-user.target.wants"
USERS = Path("/etc/sysusers.d/biostation.conf")
RULES = Path("/etc/udev/rules.d/70-biostation.rules")
SYSTEMD_RUNS = Path("/run/systemd/system")
UDEV_RUNS = Path("/run/udev/control")
HIDDEN_FROM_SERVICE = ("/home", "/root", "/tmp", "/var/tmp")
DISKS = ("/mnt", "/media", "/srv", "/var/backups")
HEADING = "# `biostation setup` writes this file anew. Make your changes with `systemctl edit`.\n"
PLAIN_PATH = re.compile(r"[\w./+-]+")  # means nothing but itself in a unit file


def require_installable(layout: Layout, changes: Changes) -> None:
    if layout.is_this_computer and os.geteuid() != 0 and not changes.dry_run:
        raise InputError("Only root can change the service", "Run it with sudo, or name a folder with --home.")


def require_own_folder(home: Path) -> None:
    """All that is in it will be the service's."""
    if not (_is_empty(home) or Home.exists(home) or any((home / n).exists() for n in (CONFIG_NAME, FIRST_BOOT_NAME))):
        raise InputError(f"{home} holds other files than a station's", "Name an empty folder with --home.")


def unit_text(name: str, layout: Layout, key_file: Path, backups: Path | None = None) -> bytes:
    """The shipped unit with this installation's paths."""
    ours = {
        str(USUAL_PROGRAM): _usable(layout.program, layout),
        str(SYSTEM_HOME): _usable(layout.inside(layout.home), layout),
        str(SYSTEM_KEY): _plain(layout.inside(key_file)),
    }
    text = re.sub("|".join(map(re.escape, ours)), lambda usual: ours[usual[0]], _shipped(name).decode())
    if backups:
        text = text.replace("ReadWritePaths=", f"ReadWritePaths=-{_usable(backups, layout)} ")
    return (HEADING + text).encode()


def backup_folder(config: Config) -> Path | None:
    """One that is named from the home needs nothing of the system."""
    folder = config.backups.folder
    return folder if folder and folder.is_absolute() else None


def install(layout: Layout, units: dict[str, bytes], changes: Changes) -> None:
    changes.write(layout.outside(USERS), _shipped("biostation.sysusers"), public=True)
    changes.write(layout.outside(RULES), _shipped(RULES.name), public=True)
    for name, text in units.items():
        changes.write(layout.outside(UNITS / name), text, public=True)
        changes.link(layout.outside(ENABLED / name), UNITS / name)
    if service_user(layout) and _in_its_groups(layout):
        return
    if os.geteuid() == 0 and shutil.which("systemd-sysusers"):
        changes.run("systemd-sysusers", f"--root={layout.root}", USERS.name)
    else:
        changes.left_to_do.append(f"Make the user: run `systemd-sysusers {USERS.name}` as root on the station.")


def service_user(layout: Layout) -> tuple[int, int] | None:
    """Its user and group numbers, which under another root are not this computer's."""
    found = re.search(rf"^{SERVICE_USER}:[^:]*:(\d+):(\d+):", _table(layout, "passwd"), re.MULTILINE)
    return (int(found[1]), int(found[2])) if found else None


def give_to_service(folder: Path, layout: Layout, changes: Changes) -> None:
    """Where its user is not made yet, systemd does this at the first start."""
    if not (user := service_user(layout)) or os.geteuid() != 0:
        return
    if not (folder.exists() and folder.stat().st_uid == user[0]) and changes.step(f"give {folder} to {SERVICE_USER}"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.chown(folder, *user)
    if not changes.dry_run:
        hand_over(folder)


def prepare_backup_folder(folder: Path, layout: Layout, changes: Changes) -> None:
    """The service can edit station.toml, so root gives it only an empty folder, and only where disks belong."""
    here, user = layout.outside(folder).resolve(), service_user(layout)
    if here.parent.is_dir() and _is_empty(here) and any(layout.outside(Path(top)) in here.parents for top in DISKS):
        give_to_service(here, layout, changes)
    elif not (user and here.exists() and here.stat().st_uid == user[0]):
        changes.left_to_do.append(
            f"For the backups, mount {folder}, let {SERVICE_USER} write there, and run this again."
        )


def start(layout: Layout, changes: Changes) -> None:
    if layout.is_this_computer and SYSTEMD_RUNS.is_dir():
        _reload(changes)
        changes.run("systemctl", "restart", UNIT)
    else:
        changes.left_to_do.append("Boot the station: systemd then starts the service.")


def undo(layout: Layout, changes: Changes) -> None:
    """The home, its key and the user who owns them stay."""
    require_installable(layout, changes)
    if not layout.root:
        raise InputError(f"No service is known for {layout.home}", "If it has one, add --root /.")
    running = layout.is_this_computer and SYSTEMD_RUNS.is_dir() and (UNITS / UNIT).exists()
    if running:
        changes.run("systemctl", "stop", UNIT)
    units = [folder / name for folder in (ENABLED, UNITS) for name in (UNIT, FIRST_BOOT_UNIT)]
    for path in (*units, USERS, RULES, SYSTEM_CACHE):
        changes.remove(layout.outside(path))
    if running:
        _reload(changes)
    if Home.exists(layout.home):
        changes.left_to_do.append(f"{layout.home} and its key are kept. `biostation setup` brings the station back.")


def _reload(changes: Changes) -> None:
    changes.run("systemctl", "daemon-reload")
    if UDEV_RUNS.exists():
        changes.run("udevadm", "control", "--reload")
        changes.run("udevadm", "trigger", "--subsystem-match=usb", "--subsystem-match=tty")


def _shipped(name: str) -> bytes:
    return (files(biostation) / "systemd" / name).read_bytes()


def _in_its_groups(layout: Layout) -> bool:
    wanted = re.findall(r"^m \w+ (\w+)$", _shipped("biostation.sysusers").decode(), re.MULTILINE)
    joined = re.findall(rf"^([\w-]+):.*[:,]{SERVICE_USER}(?:,|$)", _table(layout, "group"), re.MULTILINE)
    return set(wanted) <= set(joined)


def _table(layout: Layout, name: str) -> str:
    path = layout.outside(Path("/etc", name))
    return path.read_text(errors="replace") if path.exists() else ""


def _is_empty(folder: Path) -> bool:
    return all(entry.name == "lost+found" for entry in folder.glob("*"))


def _usable(path: Path, layout: Layout) -> str:
    if layout.is_this_computer and any(map(path.is_relative_to, HIDDEN_FROM_SERVICE)):
        remedy = f"Keep the program and its folders out of {', '.join(HIDDEN_FROM_SERVICE)}."
        raise InputError(f"The service could not see {path}", remedy)
    return _plain(path)


def _plain(path: Path) -> str:
    if not PLAIN_PATH.fullmatch(str(path)):
        raise InputError(f"{str(path)!r} cannot stand in a systemd unit", "Use a path of letters, digits, - and _.")
    return str(path)
