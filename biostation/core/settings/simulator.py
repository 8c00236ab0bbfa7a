"""The table [devices.NAME.simulator], which puts a simulator in the device's place."""

from biostation.core.validation import Strict


class SimulatorSettings(Strict):
    pass
