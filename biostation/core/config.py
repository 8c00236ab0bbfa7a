"""station.toml: the one file of settings."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from biostation.core.errors import InputError
from biostation.core.files.content import read_text
from biostation.core.settings.backups import BackupSettings
from biostation.core.settings.central import CentralLinkSettings
from biostation.core.settings.checks import CheckSettings
from biostation.core.settings.fusion import FusionSettings
from biostation.core.settings.http import HttpSettings
from biostation.core.settings.mqtt import MqttSettings
from biostation.core.settings.retention import RetentionSettings
from biostation.core.settings.simulator import SimulatorSettings
from biostation.core.validation import NAME_PATTERN, Strict, validated


class Activity(Strict):
    target_fmr: Annotated[float, Field(ge=1e-12, le=0.1, strict=True)]
    sources: Annotated[int, Field(ge=1, strict=True)] = 2  # independent traits that must each speak for the claim


class UnitErrorRates(Strict):
    fmr: Annotated[float, Field(ge=1e-9, lt=0.5, strict=True)]
    fnmr: Annotated[float, Field(ge=1e-9, lt=0.5, strict=True)]


class SessionSettings(Strict):
    deadline_s: Annotated[float, Field(gt=0, le=3600, strict=True)] = 180
    enrolment_deadline_s: Annotated[float, Field(gt=0, le=3600, strict=True)] = 900
    tries: Annotated[int, Field(ge=1, le=10, strict=True)] = 3  # at one trait, before another is asked for
    lockout_failures: Annotated[int, Field(ge=1, strict=True)] = 3
    result_lifetime_s: Annotated[float, Field(gt=0, le=86_400, strict=True)] = 120
    ruling_deadline_s: Annotated[float, Field(gt=0, le=86_400, strict=True)] = 1800  # to approve a referral
    outbox_limit: Annotated[int, Field(ge=1, strict=True)] = 10_000  # messages; past it, health events are shed


class Device(Strict):
    """Every other key is the driver's own setting, which the driver checks."""

    model_config = ConfigDict(extra="allow")

    driver: str
    label: str | None = None  # stands for the serial number of a device that tells none
    simulator: SimulatorSettings | None = None


STANDARD_ACTIVITIES = {
    "standard": Activity(target_fmr=1e-3),
    "high": Activity(target_fmr=1e-4),
    "critical": Activity(target_fmr=1e-5, sources=3),
}


class Config(Strict):
    format: Literal[1] = 1
    name: Annotated[str, Field(pattern=NAME_PATTERN)] = "station"  # in topics and signed results
    key_file: Path | None = None
    default_activity: str = "standard"
    activities: dict[str, Activity] = Field(default_factory=dict)  # beside the standard ones, or in their place
    shadow: bool | None = None  # by default, only where a live home lacks the calibrations for an activity
    fusion: FusionSettings = FusionSettings()
    sessions: SessionSettings = SessionSettings()
    mqtt: MqttSettings = MqttSettings()
    http: HttpSettings = HttpSettings()
    backups: BackupSettings = BackupSettings()
    retention: RetentionSettings = RetentionSettings()
    checks: CheckSettings = CheckSettings()
    central: CentralLinkSettings | None = None
    devices: dict[str, Device] = Field(default_factory=dict)
    vein_unit: UnitErrorRates | None = None

    @model_validator(mode="after")
    def _default_activity_exists(self) -> Self:
        if self.default_activity not in self.every_activity:
            raise ValueError(f"default_activity: no activity is called {self.default_activity!r}")
        return self

    @property
    def every_activity(self) -> dict[str, Activity]:
        return STANDARD_ACTIVITIES | self.activities

    def activity(self, name: str) -> Activity:
        activities = self.every_activity
        if name not in activities:
            raise InputError(f"There is no activity called {name!r}", f"Use one of: {', '.join(activities)}.")
        return activities[name]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, most_megabytes=1))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}", "Correct it and try again.") from None


def read_config(path: Path) -> Config:
    return validated(Config, read_toml(path), str(path))
