"""The table [central]: where a station finds its centre."""

from biostation.core.validation import Strict


class CentralLinkSettings(Strict):
    pass
