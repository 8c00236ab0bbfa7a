"""Known errors for a simulated sensor, which a calibration should find."""

from biostation.simulators.flaws.flaws import Flaws

__all__ = ["Flaws"]
