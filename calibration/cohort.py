"""A folder of people: one subfolder each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from biostation.core.errors import InputError
from biostation.edge.modalities.trait import Trait

FORGERIES_FOLDER = "forgeries"
_FORGERY_NAME = re.compile(r"f\d+|forg.*", re.IGNORECASE)


@dataclass(frozen=True)
class PersonFiles:
    """In the order of their names, with numbers counted as numbers."""

    name: str
    genuine: list[Path]
    forged: list[Path]


def list_cohort(folder: Path, trait: Trait) -> list[PersonFiles]:
    """Signature forgeries are the files `f01`, `forged-1` and the like, and those in a person's `forgeries` folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder", "Name a folder that holds one subfolder for each person.")
    people = []
    for person in _in_order(path for path in folder.iterdir() if path.is_dir()):
        files = _files(person, trait)
        forged = [path for path in files if trait.name == "signature" and _FORGERY_NAME.fullmatch(path.stem)]
        if genuine := [path for path in files if path not in forged]:
            people.append(PersonFiles(person.name, genuine, forged + _files(person / FORGERIES_FOLDER, trait)))
    if not people:
        cause = f"{folder} has no subfolder with {trait.name} files ({', '.join(trait.file_suffixes)})"
        raise InputError(cause, "Give each person a subfolder.")
    return people


def _files(folder: Path, trait: Trait) -> list[Path]:
    """One file for each name: `01.png` and `01.iso` are one capture."""
    found = list(folder.glob("*"))
    by_stem = {
        path.stem: path for suffix in trait.file_suffixes[::-1] for path in found if path.suffix.lower() == suffix
    }
    return _in_order(by_stem.values())


def _in_order(paths: Iterable[Path]) -> list[Path]:
    visible = (path for path in paths if not path.name.startswith((".", "__MACOSX")))
    return sorted(visible, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()))
