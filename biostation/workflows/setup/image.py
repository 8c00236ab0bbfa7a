"""A disk for cloning holds the service and its answers. Each clone makes its name, keys and bindings at first boot."""

from collections.abc import Iterator
from pathlib import Path

import tomlkit

from biostation.core.config import Config
from biostation.core.errors import InputError
from biostation.core.progress import Notice, no_notice
from biostation.core.validation import validated
from biostation.drivers import DRIVERS
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.home import FIRST_BOOT_NAME
from biostation.workflows.setup import system
from biostation.workflows.setup.answers import Answers, read_answers
from biostation.workflows.setup.binding import ADDRESSED_DRIVERS, IDENTITY_KEYS
from biostation.workflows.setup.changes import Changes
from biostation.workflows.setup.install import Installation, Summary
from biostation.workflows.setup.kernels import compile_kernels
from biostation.workflows.setup.layout import SYSTEM_KEY, Layout

SHAREABLE_CHOICES = {"simulated", "request_certificate"}
OWN_SETTINGS = ("name", "key_file", "central", "mqtt.key_file", "mqtt.password_file", "http.key_file")
OWN_DEVICE_SETTINGS = IDENTITY_KEYS | {"label", "unit", "password"}
AT_ONE_DEVICE = ADDRESSED_DRIVERS | {"realsense"}  # for the others, `at` is only a socket or a node
SYSTEM_SECRETS = ("etc/machine-id", "etc/ssh/ssh_host_*_key", "var/lib/systemd/random-seed")


def prepare_image(layout: Layout, answers: Answers, changes: Changes, notice: Notice = no_notice) -> None:
    if own := list(_of_one_station(answers)):
        remedy = "Take it out, and set it on each clone after its first boot."
        raise InputError(f"Clones must not share {', '.join(own)}", remedy)
    key_file, note = layout.outside(SYSTEM_KEY), layout.home / FIRST_BOOT_NAME
    if used := [path for path in (*layout.home.glob("*"), *key_file.parent.glob("*.key")) if path != note]:
        remedy = f"Start from a fresh disk. If that station is not needed, delete {layout.home} and {key_file}."
        raise InputError(f"This disk holds a station already ({used[0]})", remedy)
    backups = system.backup_folder(validated(Config, answers.settings, "The answers"))
    units = {
        system.UNIT: system.unit_text(system.UNIT, layout, key_file, backups),
        system.FIRST_BOOT_UNIT: system.unit_text(system.FIRST_BOOT_UNIT, layout, key_file),
    }
    changes.write(note, _as_toml(answers))
    system.install(layout, units, changes)
    system.give_to_service(layout.home, layout, changes)
    compile_kernels(layout, TRAITS.names(), changes, notice)
    changes.left_to_do += _system_secrets(layout.outside(Path("/")))
    changes.left_to_do.append("Power off and clone the disk. Do not boot it first, or it becomes a station.")


def first_boot(layout: Layout, changes: Changes) -> Summary:
    """Nobody is watching, so the first operator and the recovery key wait for the installer's `setup`."""
    if not (note := layout.home / FIRST_BOOT_NAME).exists():
        raise InputError(f"{layout.home} is not waiting for a first boot", "Run `biostation setup`.")
    summary = Installation(layout, read_answers(note), changes, watched=False).make_home()
    changes.left_to_do.append("Run `biostation setup` for the first operator and the recovery key.")
    return summary


def _of_one_station(answers: Answers) -> Iterator[str]:
    yield from (f"setup.{key}" for key, value in answers.setup if value and key not in SHAREABLE_CHOICES)
    for setting in OWN_SETTINGS:
        table, _, key = setting.rpartition(".")
        if key in (answers.settings.get(table, {}) if table else answers.settings):
            yield setting
    for name, device in (answers.devices or {}).items():
        DRIVERS[device["driver"]]  # refuses an unknown name now, not at each first boot
        own = OWN_DEVICE_SETTINGS | {"at"} if device["driver"] in AT_ONE_DEVICE else OWN_DEVICE_SETTINGS
        yield from (f"devices.{name}.{key}" for key in device if key in own)


def _as_toml(answers: Answers) -> bytes:
    """Written anew, since a comment could hold anything."""
    devices = {} if answers.devices is None else {"devices": answers.devices}
    choices = answers.setup.model_dump(include=SHAREABLE_CHOICES)
    return tomlkit.dumps({"format": 1, **answers.settings, "setup": choices, **devices}).encode()


def _system_secrets(root: Path) -> list[str]:
    """These are the operating system's, and removing them could lock the installer out."""
    found = [str(path) for pattern in SYSTEM_SECRETS for path in sorted(root.glob(pattern)) if path.stat().st_size]
    return [f"Clones would still share {', '.join(found)}: have the system make them anew at boot."] if found else []
