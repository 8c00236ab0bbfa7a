"""The table [backups]."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from biostation.core.validation import Strict


class BackupSettings(Strict):
    folder: Path | None = None  # on another disk or machine; without it, the service makes no backups
    every_hours: Annotated[float, Field(ge=0.25, le=24 * 31, strict=True)] = 24
    keep: Annotated[int, Field(ge=1, strict=True)] = 14
