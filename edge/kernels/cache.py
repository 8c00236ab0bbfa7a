"""Compiled kernels on disk. A file that is damaged, stale or someone else's is a miss, and is written again.

Numba's own cache crashes on a damaged file, on a full disk and where nothing is writable, overlooks changes outside
the kernel's file, and loads the whole compiler before it reads anything, which takes a third of a second.
"""

import hashlib
import os
import pickle
import re
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime.nrt import rtsys

from biostation.core.storage import write_atomically

DIGEST_BYTES = hashlib.sha256().digest_size
IMPORTED_MODULE = re.compile(r"^from (?:\w+\.)*(\w+) import", re.MULTILINE)


class KernelCache(NullCache):
    """One file for each signature: a digest, then the machine code. Numba calls the two public methods."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._source = Path(function.__code__.co_filename).resolve()
        self._name = f"{self._source.stem}.{function.__name__}"
        self._stamp = _stamp_of(self._source)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            content = _read_own(self._path(sig, target_context))
        except OSError:
            return None
        digest, code = content[:DIGEST_BYTES], content[DIGEST_BYTES:]
        if digest != self._digest(code):
            return None
        rtsys.initialize(target_context)  # the allocator: all that compiled code needs of the compiler
        return CompileResult._rebuild(target_context, *pickle.loads(code))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        code = serialize.dumps(cres._reduce())
        with suppress(OSError):  # the kernel runs all the same
            write_atomically(self._path(sig, cres.target_context), self._digest(code) + code)

    def _path(self, signature: Any, target_context: Any) -> Path:
        """Two installations or checkouts never share a file, which each would find stale."""
        variant = f"{sys.prefix} {self._source} {target_context.codegen().magic_tuple()} {signature}"
        return _folder() / f"{self._name}.{hashlib.sha256(os.fsencode(variant)).hexdigest()[:16]}"

    def _digest(self, code: bytes) -> bytes:
        return hashlib.sha256(self._stamp + code).digest()


@cache
def _stamp_of(source: Path) -> bytes:
    """Changes with this file, with those that it imports from its own folder, and with whatever compiles them."""
    tools = (sys.version, numba.__version__, llvmlite.__version__, np.__version__, os.environ.get("NUMBA_BOUNDSCHECK"))
    paths, texts = [source], []
    for path in paths:  # which grows as it goes
        texts.append(path.read_text(encoding="utf-8"))
        neighbours = map(source.with_stem, IMPORTED_MODULE.findall(texts[-1]))
        paths += [neighbour for neighbour in neighbours if neighbour not in paths and neighbour.exists()]
    return hashlib.sha256(repr((tools, texts)).encode()).digest()


def _folder() -> Path:
    if named := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(named, "biostation-kernels")
    with suppress(RuntimeError):
        if (usual := platformdirs.user_cache_path("biostation")).is_absolute():
            return usual / "kernels"
    raise FileNotFoundError("this user has no home")


def _read_own(path: Path) -> bytes:
    """Whoever can write this file can run code in the station."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        if os.name == "posix" and (status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)):
            raise PermissionError(path)
        return file.read()
