"""Messages as MessagePack, with arrays as they lie in memory. Whatever is decoded is checked against its type."""

import dataclasses
from collections.abc import Mapping, Set
from functools import cache
from typing import Any

import msgpack
import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

ARRAY = 1  # MessagePack's extension code
NUMBER_TYPES = {np.dtype(code).newbyteorder("<").str for code in "?bhiqBHIQefdFD"}
MOST_ITEMS = 100_000  # in one list or map


class Malformed(ValueError):
    """Its text never quotes the message."""


def encode(value: object) -> bytes:
    encoded: bytes = msgpack.packb(value, default=_plain)
    return encoded


def decode(kind: Any, encoded: bytes) -> Any:
    try:
        plain = msgpack.unpackb(encoded, ext_hook=_array, max_array_len=MOST_ITEMS, max_map_len=MOST_ITEMS)
        return _adapter(kind).validate_python((plain,))[0]
    except (ValueError, TypeError, OverflowError, msgpack.UnpackException):
        raise Malformed from None


@cache
def _adapter(kind: Any) -> TypeAdapter[tuple[Any]]:
    """The tuple is there because a bare dataclass takes no configuration."""
    return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return vars(value)
    match value:
        case np.ndarray():
            little = value.astype(value.dtype.newbyteorder("<"), copy=False)
            return msgpack.ExtType(ARRAY, msgpack.packb((little.dtype.str, little.shape, little.tobytes())))
        case np.generic():
            return value.item()
        case BaseModel():
            return value.model_dump()
        case Set():
            return list(value)
        case Mapping():
            return dict(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent")


def _array(code: int, encoded: bytes) -> np.ndarray[Any, Any]:
    number_type, shape, content = msgpack.unpackb(encoded, max_array_len=MOST_ITEMS)
    if code != ARRAY or number_type not in NUMBER_TYPES:
        raise Malformed
    return np.frombuffer(content, number_type).reshape(shape).copy()  # kernels are compiled for writable arrays
