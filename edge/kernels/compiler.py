"""The one way in which kernels are compiled, and the check that guards them."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numpy.typing import ArrayLike, NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math flag but "no NaN" and "no infinity", which would let a non-finite value pass for a number.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}

# Beside the sources, the cache would outlive an uninstall and fail on a read-only installation.
if not os.environ.get("NUMBA_CACHE_DIR"):
    os.environ["NUMBA_CACHE_DIR"] = str(platformdirs.user_cache_path("biostation") / "numba")
    numba.config.reload_config()


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels are serial and release the GIL, so any thread may call them.

    The cache notices only changes to the kernel's own file: keep what a kernel calls in that file.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy")(function))


def checked(values: ArrayLike, *shape: int | None) -> NDArray[np.float32]:
    """`values` as contiguous float32, once they prove finite and of this shape. None is any length but zero."""
    array = np.ascontiguousarray(values, dtype=np.float32)
    if array.ndim != len(shape) or not array.size:
        raise ValueError(f"expected a non-empty array of shape {shape}, got {array.shape}")
    for length, expected in zip(array.shape, shape, strict=True):
        if expected is not None and length != expected:
            raise ValueError(f"expected an array of shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError("expected finite values, got NaN or infinity")
    return array
