"""A new master key, without anyone enrolling again.

Every step leaves a vault that opens: the key file holds both keys until the end, and the header holds both generations.
A rotation that was cut short is finished by the next.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from biostation.core.progress import Progress, no_progress, reported
from biostation.core.sealing import Key
from biostation.edge.vault.base import VaultBase
from biostation.edge.vault.folder import locked
from biostation.edge.vault.key_file import read_keys, write_keys
from biostation.edge.vault.recovery import recipients
from biostation.edge.vault.store import CLIENTS_PER_WRITE, in_groups


@dataclass(frozen=True)
class Rotation:
    generation: int
    clients: int
    key_file: Path
    old_key_file: Path  # for the user to destroy, since another vault may share that key


@dataclass(frozen=True)
class KeyStatus:
    key_file: Path
    generation: int
    rotation_unfinished: bool
    recovery_key_id: str | None


def rotate_key(vault: VaultBase, *, new_secrets: bool = False, progress: Progress = no_progress) -> Rotation:
    """With `new_secrets`, the keys that `vault.secret` gives change too, such as the one that signs results."""
    with locked(vault.folder, "rotation"):
        vault.keyring.refresh()
        keys = read_keys(vault.key_file)
        old = keys[-1]
        old_key_file = vault.key_file.with_name(f"{vault.key_file.name}.retired-{old.tag('name')[:4].hex()}")
        if len(keys) == 1:
            keys.insert(0, Key.generate())
            write_keys(old_key_file, [old])
            write_keys(vault.key_file, keys)
        if vault.keyring.master == old or new_secrets:
            vault.atomically(partial(_begin_generation, vault, keys[0], old, new_secrets))
            vault.keyring.refresh()
        subjects = [row["id"] for rows in vault.store.batches("clients") for row in rows]
        for group in in_groups(reported(subjects, len(subjects), "sealing", progress), CLIENTS_PER_WRITE):
            vault.atomically(partial(_seal_again, vault, group))
        vault.atomically(partial(_end_older_generations, vault))
        vault.keyring.refresh()
        write_keys(vault.key_file, keys[:1])
    return Rotation(vault.keyring.header.generation, len(subjects), vault.key_file, old_key_file)


def key_status(vault: VaultBase) -> KeyStatus:
    recovery_key_id = next((each.key_id for each in reversed(recipients(vault))), None)
    unfinished = len(read_keys(vault.key_file)) > 1
    return KeyStatus(vault.key_file, vault.keyring.header.generation, unfinished, recovery_key_id)


def _begin_generation(vault: VaultBase, master: Key, retiring: Key, new_secrets: bool) -> None:
    header = vault.keyring.header.model_copy(deep=True)
    generation = header.generation + 1
    for keys in header.generations.values():
        keys[generation] = Key.generate()
    if new_secrets:
        header.secrets = Key.generate()
    vault.store.put("vault", header.row(master, retiring))
    # In the main lane, so that an enrolment either ends before this or sees the new generation.
    vault.log_for_station("key rotated", {"generation": generation, "new_secrets": new_secrets}, changes=True)


def _seal_again(vault: VaultBase, subjects: list[bytes]) -> None:
    for dossier in list(filter(None, map(vault.dossiers.by_subject, subjects))):
        vault.dossiers.save(dossier)


def _end_older_generations(vault: VaultBase) -> None:
    header = vault.keyring.header.model_copy(deep=True)
    header.generations["dossiers"] = {header.generation: header.generations["dossiers"][header.generation]}
    vault.store.put("vault", header.row(vault.keyring.master))
