"""Makes a station a branch of a centre."""

import json
import ssl
from pathlib import Path

import tomlkit

import biostation
from biostation.central.credential import Credential
from biostation.central.link.line import Line
from biostation.central.link.register import CREDENTIAL, SHELF
from biostation.central.messages import Heartbeat, Report
from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.settings.central import CentralLinkSettings
from biostation.core.storage import write_atomically
from biostation.core.validation import validated
from biostation.edge.verifier.home import CONFIG_NAME, Home


def read_credential(path: Path) -> Credential:
    try:
        credential = validated(Credential, json.loads(read_text(path, most_megabytes=1)), str(path))
        ssl.create_default_context(cadata=credential.authority_pem)
    except (ValueError, TypeError, RecursionError, ssl.SSLError):
        raise InputError(f"{path} is not a station's credential", "Make one with `biostation central add`.") from None
    return credential


def join(home: Home, credential: Credential) -> None:
    """Nothing changes unless the centre answers."""
    if credential.live != home.vault.live:
        raise InputError("Of this station and its centre, one is live and one is for tests", "Join two of one kind.")
    line = Line(credential, CentralLinkSettings(host=credential.host, port=credential.port))
    try:
        line.call(Heartbeat(Report(biostation.__version__, "joined"), credential.erasures_seen))
    finally:
        line.close()
    adopt(home, credential)


def adopt(home: Home, credential: Credential) -> None:
    with home.vault.transaction():
        home.vault.shelf(SHELF).put(CREDENTIAL, credential.model_dump())
        home.vault.record_event("joined a centre", details={"host": credential.host, "station": credential.station})
    path = home.folder / CONFIG_NAME
    document = tomlkit.parse(read_text(path, most_megabytes=1) if path.exists() else "")
    document.setdefault("central", tomlkit.table()).update(host=credential.host, port=credential.port)
    write_atomically(path, tomlkit.dumps(document).encode())
