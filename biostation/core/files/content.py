"""A user's file as bytes or text."""

from pathlib import Path

from biostation.core.errors import InputError

MEGABYTE = 1_000_000


def read_bytes(path: Path, most_megabytes: int) -> bytes:
    limit = most_megabytes * MEGABYTE
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}", "Check the file's name and permissions.") from None
    if not content:
        raise InputError(f"{path}: the file is empty", "Record or copy it again.")
    if len(content) > limit:
        raise InputError(f"{path}: the file is larger than {most_megabytes} MB", "Cut it down to the part you need.")
    return content


def read_text(path: Path, most_megabytes: int) -> str:
    try:
        return read_bytes(path, most_megabytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text", 'Save it as UTF-8 (in Excel, "CSV UTF-8").') from None
