"""The [mqtt] table of station.toml."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from biostation.core.settings.http import HostName, is_loopback
from biostation.core.validation import Strict


class MqttSettings(Strict):
    """A relative path starts at the home."""

    host: HostName | None = None  # None for the embedded broker
    port: Annotated[int, Field(ge=0, le=65_535, strict=True)] = 1883  # 0: the embedded broker takes any free one
    ca_file: Path | None = None  # turns TLS on
    certificate_file: Path | None = None
    key_file: Path | None = None
    username: str | None = None
    password_file: Path | None = None

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if self.host is None:
            if self.ca_file or self.certificate_file or self.key_file or self.username or self.password_file:
                raise ValueError("the embedded broker takes only a port: name your own with host")
            return self
        if self.port == 0:
            raise ValueError("a named broker needs its port")
        if bool(self.certificate_file) != bool(self.key_file) or (self.certificate_file and not self.ca_file):
            raise ValueError("a client certificate needs certificate_file, key_file and ca_file")
        if bool(self.username) != bool(self.password_file):
            raise ValueError("username and password_file go together")
        if not is_loopback(self.host) and not (self.ca_file and (self.certificate_file or self.username)):
            raise ValueError("a broker on another computer needs ca_file, and a client certificate or a username")
        return self
