"""What the centre gives a station, once, so that it can join."""

from typing import Annotated, Literal

from pydantic import Field

from biostation.central.envelope import STATION_NAME
from biostation.core.settings.http import HostName
from biostation.core.validation import Strict

HexKey = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$", repr=False)]


class Credential(Strict):
    format: Literal[1] = 1
    station: Annotated[str, Field(pattern=STATION_NAME)]
    live: bool
    host: HostName
    port: int
    authority_pem: str
    password: Annotated[str, Field(repr=False)]  # at the broker
    signing_key: HexKey  # the station's own; the centre keeps only its public half
    centre_key: HexKey  # public
    erasures_seen: int  # earlier ones cannot concern this station
