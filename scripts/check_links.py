"""Build hook: a checkout without symbolic links would give a wheel with no code in it."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LINKED_FOLDERS = ("calibration", "central", "drivers", "edge", "simulators", "systemd")


class CheckLinks(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        broken = [name for name in LINKED_FOLDERS if not Path(self.root, "biostation", name).is_dir()]
        if broken:
            raise RuntimeError(
                f"biostation/{broken[0]} is not a link to its code folder, so the wheel would be incomplete. "
                "Clone again with `git clone -c core.symlinks=true`."
            )
