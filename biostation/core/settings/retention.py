"""The table [retention]."""

from typing import Annotated

from pydantic import Field

from biostation.core.validation import Strict

Days = Annotated[int, Field(ge=1, le=36_500, strict=True)]


class RetentionSettings(Strict):
    clients_days: Days | None = None  # since the last enrolment or verification; without it, nobody is erased
    history_days: Days = 1830
    sessions_days: Days = 90
    outbox_days: Days = 90
    calibration_days: Days = 730
