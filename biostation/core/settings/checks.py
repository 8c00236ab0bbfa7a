"""The table [checks]: the limits of `doctor` and the daily checks."""

from biostation.core.validation import Strict


class CheckSettings(Strict):
    pass
