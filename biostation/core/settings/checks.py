"""The table [checks]: the limits of `doctor` and the daily checks."""

from typing import Annotated

from pydantic import Field

from biostation.core.validation import Strict

Positive = Annotated[float, Field(gt=0, strict=True)]
Percent = Annotated[float, Field(ge=0, le=100, strict=True)]


class CheckSettings(Strict):
    listen_s: Annotated[float, Field(ge=2, le=120, strict=True)] = 5
    most_loss_percent: Percent = 2
    most_rate_error_percent: Percent = 20
    most_drift_percent: Percent = 1
    most_jitter_ms: Positive = 150
    most_noise_dbfs: Annotated[float, Field(le=0, strict=True)] = -45
    least_brightness: Annotated[float, Field(ge=0, le=255, strict=True)] = 40
    least_battery_percent: Percent = 20
    calibration_days: Positive = 365
    certificate_days: Positive = 30  # of warning before one expires
    least_free_gb: Positive = 2
    most_latency_ms: Positive = 250  # these two are for `selftest`
    most_recovery_s: Positive = 10
