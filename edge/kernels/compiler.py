"""The one way in which kernels are compiled, and the check that guards them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from biostation.edge.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math flag but "no NaN" and "no infinity", which would let a non-finite value pass for a number.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels are serial and release the GIL, so any thread may call them.

    The cache follows only `from ... import` within the kernel's folder: keep what a kernel uses there.
    """
    compiled: Any = numba.njit(nogil=True, fastmath=FAST_MATH, error_model="numpy", forceinline=True)(function)
    compiled._cache = KernelCache(function)  # what `cache=True` would set; Numba has no public way to replace it
    return cast(Function, compiled)


def checked(values: ArrayLike, *shape: int | None) -> NDArray[np.float32]:
    """`values` as contiguous float32, once they prove finite and of this shape. None is any length but zero."""
    array = np.ascontiguousarray(values, dtype=np.float32)
    if array.ndim != len(shape) or not array.size:
        raise ValueError(f"expected a non-empty array of shape {shape}, got {array.shape}")
    for length, expected in zip(array.shape, shape, strict=True):
        if expected is not None and length != expected:
            raise ValueError(f"expected an array of shape {shape}, got {array.shape}")
    if not _finite(array.ravel()):
        raise ValueError("expected finite values, got NaN or infinity")
    return array


@kernel
def _finite(values: NDArray[np.float32]) -> bool:
    """NumPy's test takes two passes, and longer to start than many kernels take to run."""
    largest = np.uint32(0)
    for index in range(len(values)):
        largest = max(largest, np.uint32(np.float32(values[index]).view(np.uint32) << 1))  # without the sign
    return bool(largest < 0xFF00_0000)
