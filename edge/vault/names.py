"""Names of people: any printable text, in one spelling."""

import unicodedata

from biostation.core.errors import InputError

MAX_NAME_CHARACTERS = 128
JOINERS = "\u200c\u200d"  # invisible, but Persian and Indic names are spelt with them


def checked_name(name: str, role: str = "client") -> str:
    """The NFC form of a name, or an InputError."""
    name = unicodedata.normalize("NFC", name)
    if not 1 <= len(name) <= MAX_NAME_CHARACTERS:
        raise InputError(f"The {role}'s name has {len(name)} characters", f"Use 1 to {MAX_NAME_CHARACTERS}.")
    if not all(map(_is_printable, name)):
        raise InputError(f"The {role}'s name {name!r} has an unprintable character", "Use printable text only.")
    if name != name.strip().strip(JOINERS):
        raise InputError(f"The {role}'s name {name!r} starts or ends with a blank", "Remove the blank.")
    return name


def _is_printable(character: str) -> bool:
    return character.isprintable() or character in JOINERS or unicodedata.category(character) == "Zs"
