"""The table [central]: where a station finds its centre. `biostation central join` writes it."""

from typing import Annotated

from pydantic import Field

from biostation.core.settings.http import HostName
from biostation.core.validation import Strict


class CentralLinkSettings(Strict):
    host: HostName
    port: Annotated[int, Field(ge=1, le=65_535, strict=True)] = 8883
    deadline_s: Annotated[float, Field(ge=0.5, le=30, strict=True)] = 8  # for an answer, before the client is referred
