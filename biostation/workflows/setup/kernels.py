"""Compiles the kernels now, so that the first start does not have to."""

import os
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from biostation.core.errors import BiostationError
from biostation.core.progress import Notice
from biostation.workflows.setup.changes import Changes
from biostation.workflows.setup.layout import SYSTEM_CACHE, Layout
from biostation.workflows.setup.system import give_to_service, service_user


def compile_kernels(layout: Layout, traits: Collection[str], changes: Changes, notice: Notice) -> None:
    """In a process of its own, which can be the service's user's: nobody loads a kernel that another has written.

    Under another root the program is not this one, so that service compiles them at its first start.
    """
    if not traits or changes.dry_run or (layout.root and not layout.is_this_computer):
        return
    notice("Compiling the kernels. The first time, this can take a few minutes.")
    environment = dict(os.environ)
    identity: dict[str, Any] = {}
    if layout.root:
        give_to_service(SYSTEM_CACHE, layout, changes)
        environment.pop("NUMBA_CACHE_DIR", None)
        environment["XDG_CACHE_HOME"] = str(SYSTEM_CACHE.parent)
        if user := service_user(layout):
            identity = {"user": user[0], "group": user[1], "extra_groups": []}
    command = [sys.executable, "-P", "-m", __name__, str(layout.home), *traits]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, cwd="/", **identity)
    if ended.returncode:
        last_words = ended.stderr.strip().rpartition("\n")[2].rstrip(".") or f"status {ended.returncode}"
        cause = f"The kernels cannot be compiled ({last_words})"
        raise BiostationError(cause, "Install the program again, and check the free memory.")


if __name__ == "__main__":
    from biostation.edge.verifier.models import ModelStore
    from biostation.workflows.service.warm_up import warm_up

    home = Path(sys.argv[1])
    warm_up(home, ModelStore(home), sys.argv[2:])
