"""Adding a station, and taking over the clients that it enrolled alone."""

import getpass
from pathlib import Path

from biostation.central.centre import Centre
from biostation.core.errors import InputError
from biostation.core.progress import Progress, reported
from biostation.core.storage import write_atomically
from biostation.edge.station.desk_lock import desk_held
from biostation.edge.vault.moving import Moved, move_clients
from biostation.edge.verifier.home import MODELS_NAME, Home


def add_station(centre: Centre, name: str, credential_file: Path) -> None:
    try:
        write_atomically(credential_file, b"", replace=False)  # so that no station is added whose key is then lost
    except FileExistsError:
        raise InputError(f"{credential_file} exists already", "Name a new file with --to.") from None
    try:
        credential = centre.roster.add(name, getpass.getuser())
    except BaseException:
        credential_file.unlink()
        raise
    write_atomically(credential_file, credential.model_dump_json(indent=2).encode())


def move_in(centre: Centre, folder: Path, key_file: Path | None, progress: Progress) -> Moved:
    """The station's own copy of a client is erased only once the centre has them, so it is safe to run again."""
    if not Home.exists(folder) or folder.resolve() == centre.home.folder.resolve():
        raise InputError(f"There is no station's vault in {folder}", "Name the home of the station that moves in.")
    station = Home.open(folder, key_file=key_file)
    with station.vault, desk_held(folder, "a move to the centre"):
        _copy_models(folder / MODELS_NAME, centre.home.folder / MODELS_NAME)
        moved = move_clients(station.vault, centre.home.vault, progress)
        gone = moved.moved + moved.already_there + moved.erased_there
        for name in reported(gone, len(gone), "erasing at the station", progress):
            station.vault.erase(name)
    return moved


def _copy_models(source: Path, target: Path) -> None:
    """The backgrounds and calibrations that the centre lacks. Its own stay as they are, and stay current."""
    for folder in (background.parent for background in source.glob("*/background.npz")):
        for path in folder.iterdir():
            if path.is_file() and not (copy := target / folder.name / path.name).exists():
                write_atomically(copy, path.read_bytes())
