"""The table [retention]."""

from biostation.core.validation import Strict


class RetentionSettings(Strict):
    pass
