"""What one core of this machine can do at best, and what kind of code the kernels become."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from types import ModuleType

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

from benchmarks.race import Race, time_in_turns
from biostation.edge.kernels.tiles import load, load_rows, store_rows

SUMS, LANES, STEPS = 12, 8, 100_000  # enough independent sums to hide a multiplication's latency
STREAMS, MEMORY_BYTES = 4, 256_000_000  # far more than any cache holds
# Arithmetic on whole vectors, in x86's spelling and in ARM's. Moves, shuffles and clearing a register do not count.
VECTOR_ARITHMETIC = re.compile(
    r"^\s+(v?(fn?m)?(add|sub|mul|div|min|max|sqrt)\d*p[sd]|v?p(add|sub|mul|madd|min|max)\w+)\s"
    r"|^\s+[fsu]?(add|sub|mul|ml[as]|div|min|max|sqrt)\w*\s+v\d+\.",
    re.MULTILINE,
)
# Numba's own routine, which the code generator for this machine has already rewritten in place.
REFERENCE_COUNTING = re.compile(r"^define [^@]*@NRT_decref\(.*?^}", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Limits:
    operations_a_second: float
    bytes_a_second: float

    def share(self, race: Race, seconds: float) -> str:
        """How near a race's counted work comes to the limit that binds it."""
        arithmetic, memory = race.operations / self.operations_a_second, race.memory_bytes / self.bytes_a_second
        return f"{max(arithmetic, memory) / seconds:.0%} of {'arithmetic' if arithmetic > memory else 'memory'}"


def measure_limits() -> Limits:
    sums, memory = np.zeros(SUMS * LANES, np.float32), np.ones(MEMORY_BYTES // 4, np.int32)
    times = time_in_turns({"arithmetic": lambda: _multiply_and_add(sums), "memory": lambda: _read(memory)})
    return Limits(2 * sums.size * STEPS / times["arithmetic"].min(), memory.nbytes / times["memory"].min())


@numba.njit(fastmath={"contract"})
def _multiply_and_add(values: np.ndarray) -> None:
    sums, factor = load_rows(values, 0, LANES, SUMS, LANES), load(values, 0, LANES)
    for _ in range(STEPS):
        sums = sums * factor + factor
    store_rows(values, 0, LANES, sums)


@numba.njit
def _read(values: np.ndarray) -> None:
    stride = len(values) // STREAMS
    sums = load_rows(values, 0, stride, STREAMS, LANES)
    for place in range(0, stride, LANES):
        sums += load_rows(values, place, stride, STREAMS, LANES)
    store_rows(values, 0, LANES, sums)


def vector_instructions(modules: Iterable[ModuleType]) -> tuple[int, int]:
    """In the kernels of these modules that have been compiled by this process: for this machine, and for aarch64."""
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)]
    counts = [_counts(kernel, signature) for kernel in kernels for signature in kernel.signatures]
    here, on_arm = np.sum([(0, 0), *counts], axis=0)
    return here, on_arm


@cache
def _counts(kernel: Dispatcher, signature: tuple) -> tuple[int, int]:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    arm = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine(cpu="cortex-a72", opt=3)
    code = llvm.parse_assembly(REFERENCE_COUNTING.sub("declare void @NRT_decref(ptr)", kernel.inspect_llvm(signature)))
    code.triple, code.data_layout = arm.triple, str(arm.target_data)
    here, on_arm = kernel.inspect_asm(signature), arm.emit_assembly(code)
    return len(VECTOR_ARITHMETIC.findall(here)), len(VECTOR_ARITHMETIC.findall(on_arm))
