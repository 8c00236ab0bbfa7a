"""What a device's process is given to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from biostation.drivers import DRIVERS, Driver, make_driver


@dataclass
class Setup:
    """It is pickled for each new process."""

    driver: str
    settings: Mapping[str, object] = field(default_factory=dict, repr=False)

    def modules(self) -> list[str]:
        """Those worth importing once for all processes."""
        return [DRIVERS[self.driver].__module__]

    def make_driver(self) -> Driver:
        """Called for each try, so that nothing is left of the one before."""
        return make_driver(self.driver, self.settings)
