"""What a device's process is given to run."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from biostation.drivers import DRIVERS, Driver, make_driver
from biostation.drivers.correcting import Corrections
from biostation.drivers.links.bluetooth import BluetoothSettings


@dataclass
class Setup:
    """It is pickled for each new process."""

    simulated: ClassVar[bool] = False

    driver: str
    settings: Mapping[str, object] = field(default_factory=dict, repr=False)
    label: str | None = field(default=None, kw_only=True)
    corrections: Corrections | None = field(default=None, kw_only=True)

    def modules(self) -> list[str]:
        """Those worth importing once for all processes."""
        return [DRIVERS[self.driver].__module__]

    def twin(self) -> Driver:
        """The driver, made without touching any device."""
        return make_driver(self.driver, self.settings, label=self.label, corrections=self.corrections)

    def close(self) -> None:
        """Frees what `make_driver` needed in this process."""

    def make_driver(self) -> Driver:
        """Called for each try, so that nothing is left of the one before."""
        driver = self.twin()
        if sys.platform == "linux" and isinstance(driver.settings, BluetoothSettings) and not driver.settings.backend:
            from biostation.drivers.links.bluez import end_leftover_link  # its library exists only on Linux

            end_leftover_link(driver.settings.address)
        return driver
