"""The device's end of each protocol."""

from typing import Any

from biostation.core.registry import Registry
from biostation.simulators.simulator import Simulator

__all__ = ["SIMULATORS", "Simulator"]

SIMULATORS: Registry[type[Simulator[Any]]] = Registry(
    "simulator",
    {
        "neo-pen": "biostation.simulators.neo.pen:NeoPenSimulator",
        "metawear-pen": "biostation.simulators.metawear:MetaWearSimulator",
        "microphone": "biostation.simulators.microphone:MicrophoneSimulator",
        "mr100": "biostation.simulators.mr100:Mr100Simulator",
        "colour-camera": "biostation.simulators.camera:ColourCameraSimulator",
        "infrared-camera": "biostation.simulators.camera:InfraredCameraSimulator",
        "realsense": "biostation.simulators.realsense:RealSenseSimulator",
        "gazepoint": "biostation.simulators.gazepoint:GazepointSimulator",
        "palmsecure": "biostation.simulators.palmsecure:PalmSecureSimulator",
        "xg-vein": "biostation.simulators.xg:XgVeinUnitSimulator",
        "r503": "biostation.simulators.r503:R503Simulator",
        "witmotion-serial": "biostation.simulators.witmotion:WitMotionSerialSimulator",
        "witmotion-ble": "biostation.simulators.witmotion:WitMotionBleSimulator",
    },
)
