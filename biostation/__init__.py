"""The runtime of a bank branch's biometric station.

Each name is imported when it is first used, so that `import biostation` costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biostation.core.errors import BiostationError as BiostationError
    from biostation.core.errors import DeviceError as DeviceError
    from biostation.core.errors import InputError as InputError
    from biostation.core.errors import SpoofSuspected as SpoofSuspected
    from biostation.core.errors import TryAgain as TryAgain
    from biostation.core.errors import VaultError as VaultError
    from biostation.edge.verifier.decision import Decision as Decision
    from biostation.edge.verifier.decision import Outcome as Outcome
    from biostation.edge.verifier.decision import Reason as Reason
    from biostation.simulators.faults.script import FaultScript as FaultScript
    from biostation.workflows.evaluation import evaluate as evaluate
    from biostation.workflows.fusion import install_fusion as install_fusion
    from biostation.workflows.fusion import list_fusion as list_fusion
    from biostation.workflows.models import fetch_models as fetch_models
    from biostation.workflows.models import list_models as list_models
    from biostation.workflows.scoring import score as score
    from biostation.workflows.simulation.control import Simulation as Simulation
    from biostation.workflows.simulation.control import simulating as simulating
    from biostation.workflows.station import Station as Station
    from biostation.workflows.training import train as train

__version__ = "0.1.0"

_EXPORTS = {
    "core.errors": ("BiostationError", "DeviceError", "InputError", "SpoofSuspected", "TryAgain", "VaultError"),
    "edge.verifier.decision": ("Decision", "Outcome", "Reason"),
    "workflows.evaluation": ("evaluate",),
    "workflows.fusion": ("install_fusion", "list_fusion"),
    "workflows.models": ("fetch_models", "list_models"),
    "workflows.scoring": ("score",),
    "simulators.faults.script": ("FaultScript",),
    "workflows.simulation.control": ("Simulation", "simulating"),
    "workflows.station": ("Station",),
    "workflows.training": ("train",),
}


def __dir__() -> list[str]:
    return [name for names in _EXPORTS.values() for name in names]


if not TYPE_CHECKING:  # or a misspelt name would pass a type check

    def __getattr__(name: str) -> Any:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(importlib.import_module(f"biostation.{module}"), name)
        raise AttributeError(f"module 'biostation' has no attribute {name!r}")
