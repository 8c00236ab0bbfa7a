"""A device's bytes become timed samples in physical units."""

from collections.abc import Mapping

from biostation.core.registry import Registry
from biostation.core.validation import validated
from biostation.drivers.chunk import Chunk
from biostation.drivers.correcting import Corrections
from biostation.drivers.driver import Driver

__all__ = ["DRIVERS", "Chunk", "Driver", "make_driver"]

DRIVERS: Registry[type[Driver]] = Registry(
    "driver",
    {
        "neo-pen": "biostation.drivers.neo.driver:NeoPen",
        "metawear-pen": "biostation.drivers.metawear.driver:MetaWearPen",
        "microphone": "biostation.drivers.microphone:Microphone",
        "mr100": "biostation.drivers.mr100.driver:Mr100",
        "colour-camera": "biostation.drivers.camera:ColourCamera",
        "infrared-camera": "biostation.drivers.camera:InfraredCamera",
        "realsense": "biostation.drivers.realsense:RealSense",
        "gazepoint": "biostation.drivers.gazepoint.driver:Gazepoint",
        "palmsecure": "biostation.drivers.palmsecure.driver:PalmSecure",
        "xg-vein": "biostation.drivers.xg.driver:XgVeinUnit",
        "r503": "biostation.drivers.r503.driver:R503",
        "witmotion-serial": "biostation.drivers.witmotion.driver:WitMotionSerial",
        "witmotion-ble": "biostation.drivers.witmotion.driver:WitMotionBle",
    },
)


def make_driver(
    name: str, settings: Mapping[str, object], *, label: str | None = None, corrections: Corrections | None = None
) -> Driver:
    """The driver `name`, not yet open. `settings` is the device's table in station.toml."""
    kind = DRIVERS[name]
    driver = kind(validated(kind.Settings, dict(settings), f"The settings of {name}"))
    driver.label, driver.corrections = label, corrections
    return driver
