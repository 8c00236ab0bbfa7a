"""Every change that setup makes goes through here, so that it can be listed, or only listed."""

import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from biostation.core.errors import BiostationError
from biostation.core.storage import write_atomically

PUBLIC_MODE = 0o644
RESTART = "If the station runs, restart it: `systemctl restart biostation`."


@dataclass
class Changes:
    dry_run: bool = False
    steps: list[str] = field(default_factory=list)
    left_to_do: list[str] = field(default_factory=list)  # by a person

    def step(self, words: str) -> bool:
        """Note a step, and say whether to take it."""
        self.steps.append(words)
        return not self.dry_run

    def write(self, path: Path, content: bytes, *, public: bool = False) -> None:
        if (path.is_file() and path.read_bytes() == content) or not self.step(f"write {path}"):
            return
        if public:
            path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        if public:
            path.chmod(PUBLIC_MODE)

    def link(self, path: Path, target: Path) -> None:
        if not path.is_symlink() and self.step(f"link {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)

    def remove(self, path: Path) -> None:
        if path.is_symlink() or path.is_file():
            if self.step(f"remove {path}"):
                path.unlink()
        elif path.is_dir() and self.step(f"remove {path}"):
            shutil.rmtree(path)

    def run(self, *command: str) -> None:
        if not self.step(f"run {shlex.join(command)}"):
            return
        ended = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
        if ended.returncode:
            cause = f"`{shlex.join(command)}` failed: {' '.join(ended.stderr.split()).rstrip('.')}"
            raise BiostationError(cause, "Put that right and run the command again; it goes on where it stopped.")
