"""Where the console is to be found."""

import re
from pathlib import Path

from biostation.core.config import Config
from biostation.core.files.content import read_text
from biostation.core.settings.http import HttpSettings


def connection_details(config: Config, home: Path) -> dict[str, str | None]:
    """What an application needs to reach this station. `ca_pem` is None without TLS."""
    settings = config.http
    trusted = settings.certificate_file and (settings.ca_file or settings.certificate_file)
    ca_pem = _certificates(read_text(home / trusted, most_megabytes=1)) if trusted else None
    return {"url": url_of(settings, settings.port), "ca_pem": ca_pem}


def url_of(settings: HttpSettings, port: int) -> str:
    name = (*settings.names, settings.host)[0]
    return f"{'https' if settings.certificate_file else 'http'}://{f'[{name}]' if ':' in name else name}:{port}"


def _certificates(pem: str) -> str:
    """The same file may hold the private key, which must not be handed out."""
    return "".join(re.findall(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\s?", pem))
