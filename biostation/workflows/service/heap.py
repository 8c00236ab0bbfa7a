"""Keeps the C library's heap from creeping up over months. Only glibc needs its two calls, and has them."""

import ctypes
import gc
import platform

M_ARENA_MAX = -8  # mallopt(3)

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Call it before any thread starts. Or each session's threads take another heap, and each heap keeps its peak."""
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


def return_free_memory() -> None:
    """A failed capture leaves its samples in a cycle with its exception, which Python alone would seldom collect."""
    gc.collect()
    if _glibc:
        _glibc.malloc_trim(0)
