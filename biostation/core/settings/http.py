"""The [http] table of station.toml. Its files are named from the home."""

import ipaddress
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from biostation.core.validation import Strict

EVERY_ADDRESS = ("0.0.0.0", "::")
HostName = Annotated[str, Field(pattern=r"^[A-Za-z0-9.:-]{1,253}$")]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class HttpSettings(Strict):
    host: HostName = "127.0.0.1"  # the address to listen on
    port: Annotated[int, Field(ge=0, le=65535, strict=True)] = 8080  # 0 for any that is free
    names: tuple[HostName, ...] = ()  # by which callers know the station; the first is handed out
    certificate_file: Path | None = None
    key_file: Path | None = None
    ca_file: Path | None = None  # what callers should trust; default: the certificate itself
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$")] = "en"
    client_link: Annotated[int, Field(strict=True)] = 1  # another number gives the client's screen a new link
    idle_timeout_s: Annotated[float, Field(ge=60, le=86_400, strict=True)] = 900

    @model_validator(mode="after")
    def _safe_to_serve(self) -> Self:
        if (self.certificate_file is None) != (self.key_file is None):
            raise ValueError("certificate_file and key_file go together")
        if not (self.certificate_file or is_loopback(self.host)):
            raise ValueError(f"listening on {self.host} needs certificate_file and key_file")
        if self.host in EVERY_ADDRESS and not self.names:
            raise ValueError(f"listening on {self.host} needs names, by which callers know the station")
        return self
