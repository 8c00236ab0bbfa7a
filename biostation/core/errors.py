"""Every failure that a user can meet names its cause and its remedy."""

from enum import StrEnum
from typing import ClassVar


class BiostationError(Exception):
    """The root of the errors that are reported without a traceback."""

    exit_status: ClassVar[int] = 3

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}"


class InputError(BiostationError):
    """A file, a name or a setting cannot be used."""

    exit_status = 2


class TryAgain(BiostationError):
    """Nothing is broken, but this sample is unusable. The remedy is a hint for the person at the desk."""

    exit_status = 2


class SpoofSuspected(BiostationError):
    """The sample does not seem to come from a live person. It ends in a referral, never in another try."""

    exit_status = 1


class VaultError(BiostationError):
    """The vault is damaged, was tampered with or cannot be written."""


class Fault(StrEnum):
    ABSENT = "absent"
    FORBIDDEN = "forbidden"
    BUSY = "busy"
    SILENT = "silent"
    PROTOCOL = "protocol"


class DeviceError(BiostationError):
    """A device is broken or out of reach, as opposed to `TryAgain`."""

    def __init__(self, fault: Fault, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.args = (fault, cause, remedy)  # so that it can cross a process boundary
        self.fault = fault
