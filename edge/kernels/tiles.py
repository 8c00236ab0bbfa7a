"""Small matrices that a kernel holds in vector registers, for loops that Numba would not vectorise well by itself.

A tile has a fixed number of rows and lanes. `+`, `-`, `*`, `/`, `>>`, `min` and `max` work on each value, and stretch a
scalar, a single row or a single lane as NumPy does. The result has the left tile's type, and integers wrap round.
It is all generic LLVM code, which becomes AVX, NEON or plain instructions.

Sizes must be constants. `start` and `stride` count the values of a contiguous array, whatever its shape. As with
Numba's own indices, they are checked only under NUMBA_BOUNDSCHECK=1.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INDEX = ir.IntType(32)


class Tile(types.Type):
    def __init__(self, dtype: Any, rows: int, lanes: int) -> None:
        self.dtype, self.rows, self.lanes = dtype, rows, lanes
        super().__init__(f"Tile({dtype}, {rows}, {lanes})")


@register_model(Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        row = ir.VectorType(manager.lookup(tile.dtype).get_value_type(), tile.lanes)
        super().__init__(manager, tile, ir.ArrayType(row, tile.rows))  # type: ignore[no-untyped-call]


def operation(define: Callable[..., Any]) -> Callable[..., Any]:
    """`define` takes the arguments' types, and gives a signature and the function that writes the code."""
    return intrinsic(prefer_literal=True)(define)


@operation
def filled(_: Any, value: Any, rows: Any, lanes: Any) -> Any:
    tile = Tile(value, rows.literal_value, lanes.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, _stretched(context, builder, values[0], value, tile))

    return tile(value, rows, lanes), emit


@operation
def load(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    tile = Tile(array.dtype, 1, lanes.literal_value)
    return tile(array, types.intp, lanes), _emit_load


@operation
def load_rows(_: Any, array: Any, start: Any, stride: Any, rows: Any, lanes: Any) -> Any:
    tile = Tile(array.dtype, rows.literal_value, lanes.literal_value)
    return tile(array, types.intp, types.intp, rows, lanes), _emit_load


@operation
def store(_: Any, array: Any, start: Any, tile: Any) -> Any:
    return (types.void(array, types.intp, tile), _emit_store) if (tile.dtype, tile.rows) == (array.dtype, 1) else None


@operation
def store_rows(_: Any, array: Any, start: Any, stride: Any, tile: Any) -> Any:
    return (types.void(array, types.intp, types.intp, tile), _emit_store) if tile.dtype == array.dtype else None


@operation
def prefetch(_: Any, values: Any, place: Any) -> Any:
    """Only a hint to the cache, so a place past the array's end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        to_read, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, to_read, keep_close, as_data])

    return types.void(values, place), emit


@operation
def rows_of(_: Any, tile: Any) -> Any:
    """A tuple of tiles of one row."""
    result = types.UniTuple(Tile(tile.dtype, 1, tile.lanes), tile.rows)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, values[0])
        return context.make_tuple(builder, result, [cgutils.pack_array(builder, [row]) for row in rows])

    return result(tile), emit


@operation
def converted(_: Any, tile: Any, dtype: Any) -> Any:
    """To float32 from a signed integer, to a signed integer from float32, or to an integer of another width."""
    result = Tile(dtype.instance_type, tile.rows, tile.lanes)
    if types.float32 in (tile.dtype, result.dtype):
        instruction = "fptosi" if tile.dtype == types.float32 else "sitofp"
    else:
        instruction = (
            "trunc" if result.dtype.bitwidth < tile.dtype.bitwidth else "sext" if tile.dtype.signed else "zext"
        )

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        convert, row_type = getattr(builder, instruction), context.get_value_type(result).element
        return cgutils.pack_array(builder, [convert(row, row_type) for row in cgutils.unpack_tuple(builder, values[0])])

    return result(tile, dtype), emit


@operation
def square_root(_: Any, values: Any) -> Any:
    """Of a float32, or of each in a tile of one row."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        if not isinstance(values, Tile):
            return _call_llvm(builder, "sqrt.f32", arguments[0])
        return cgutils.pack_array(
            builder, [_call_llvm(builder, f"sqrt.v{values.lanes}f32", builder.extract_value(arguments[0], 0))]
        )

    return values(values), emit


@operation
def dot(_: Any, left: Any, right: Any) -> Any:
    """Of two rows of int16 whose length is a multiple of 16, in 32 bits."""
    wide = ir.VectorType(_INDEX, 16)

    def emit(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        rows, sums = [builder.extract_value(value, 0) for value in values], []
        for at in range(0, left.lanes, 16):  # neighbours are added first, which some processors do as they multiply
            products = builder.mul(
                *(builder.sext(_picked(builder, row, row, range(at, at + 16)), wide) for row in rows)
            )
            sums.append(builder.add(*(_picked(builder, products, products, range(odd, 16, 2)) for odd in range(2))))
        return _call_llvm(builder, "vector.reduce.add.v8i32", reduce(builder.add, sums), _INDEX)

    return types.int32(left, right), emit


@operation
def bits_of(_: Any, word: Any) -> Any:
    """A row of bytes, each 0 or 1, from the lowest bit to the highest."""
    result = Tile(types.uint8, 1, word.bitwidth)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.VectorType(ir.IntType(1), result.lanes))
        return cgutils.pack_array(builder, [builder.zext(bits, context.get_value_type(result).element)])

    return result(word), emit


@operation
def word_of(_: Any, tile: Any) -> Any:
    """The reverse of `bits_of`. Whatever is not zero is a set bit."""

    def emit(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        row = builder.extract_value(values[0], 0)
        return builder.bitcast(builder.icmp_unsigned("!=", row, row.type(None)), ir.IntType(tile.lanes))

    return types.Integer.from_bitwidth(tile.lanes, signed=False)(tile), emit


@operation
def transposed(_: Any, tile: Any) -> Any:
    """Of a square tile whose side is a power of two, by interleaving the upper rows with the lower ones."""
    half = tile.lanes // 2
    zipped = [lane + row * tile.lanes for lane in range(tile.lanes) for row in range(2)]

    def emit(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, values[0])
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [_picked(builder, *pair, zipped[at:][: tile.lanes]) for pair in pairs for at in (0, tile.lanes)]
        return cgutils.pack_array(builder, rows)

    return tile(tile), emit


def _call_llvm(builder: Any, name: str, value: Any, result: Any = None) -> Any:
    kind = ir.FunctionType(result or value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), [value])


def _picked(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    """These lanes of two vectors laid end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(list(lanes)))


def _addresses(context: Any, builder: Any, signature: Any, values: Any, tile: Tile) -> Iterator[Any]:
    array, start = context.make_array(signature.args[0])(context, builder, values[0]), values[1]
    if signature.args[0].layout != "C":
        raise TypeError("expected a contiguous array")
    for row in range(tile.rows):
        first = builder.add(start, builder.mul(values[2], start.type(row))) if row else start
        if context.enable_boundscheck:
            for index in (first, builder.add(first, start.type(tile.lanes - 1))):
                cgutils.do_boundscheck(context, builder, index, array.nitems)
        yield builder.bitcast(builder.gep(array.data, [first]), context.get_value_type(tile).element.as_pointer())


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    addresses = _addresses(context, builder, signature, values, signature.return_type)
    return cgutils.pack_array(builder, [builder.load(address, align=1) for address in addresses])


def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    addresses = _addresses(context, builder, signature, values, signature.args[-1])
    for row, address in zip(cgutils.unpack_tuple(builder, values[-1]), addresses, strict=True):
        builder.store(row, address, align=1)


def _stretched(context: Any, builder: Any, value: Any, kind: Any, tile: Tile) -> list[Any]:
    """The rows of a scalar or a tile, brought to the shape of `tile`."""
    if isinstance(kind, Tile):
        rows = cgutils.unpack_tuple(builder, value)
    else:
        scalar = context.cast(builder, value, kind, tile.dtype)
        rows = [builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INDEX(0))]
    rows = [row if row.type.count == tile.lanes else _picked(builder, row, row, [0] * tile.lanes) for row in rows]
    return rows * (tile.rows // len(rows))


def _result_of(left: Any, right: Any) -> Tile | None:
    tiles = [kind for kind in (left, right) if isinstance(kind, Tile)]
    if not tiles:
        return None
    result = Tile(tiles[0].dtype, max(tile.rows for tile in tiles), max(tile.lanes for tile in tiles))
    fits = (t.dtype == result.dtype and t.rows in (1, result.rows) and t.lanes in (1, result.lanes) for t in tiles)
    return result if all(fits) else None


def _define(functions: Sequence[Any], instruction: str) -> None:
    """`instruction` is LLVM's name of the arithmetic, or the comparison that the value to be kept wins."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        tile = signature.return_type
        floating = tile.dtype == types.float32

        def apply(left: Any, right: Any) -> Any:
            if instruction.isalpha():
                return getattr(builder, "f" * floating + instruction)(left, right)
            compare = builder.fcmp_ordered if floating else builder.icmp_signed
            return builder.select(compare(instruction, left, right), left, right)

        sides = (_stretched(context, builder, *side, tile) for side in zip(values, signature.args, strict=True))
        return cgutils.pack_array(builder, list(map(apply, *sides)))

    for function in functions:
        type_callable(function)(lambda _: _result_of)
        for kinds in ((Tile, Tile), (Tile, types.Number), (types.Number, Tile)):
            lower_builtin(function, *kinds)(emit)


_define((operator.add, operator.iadd), "add")
_define((operator.sub, operator.isub), "sub")
_define((operator.mul,), "mul")
_define((operator.truediv,), "div")
_define((operator.rshift,), "lshr")
_define((min,), "<")
_define((max,), ">")
