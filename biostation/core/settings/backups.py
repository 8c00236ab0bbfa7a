"""The table [backups]."""

from biostation.core.validation import Strict


class BackupSettings(Strict):
    pass
