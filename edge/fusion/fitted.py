"""Saves what was fitted as plain arrays and JSON. Loading runs no code from the file."""

import importlib
import json
import os
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self
from zipfile import BadZipFile

import numpy as np

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.errors import InputError
from biostation.core.files.content import read_bytes
from biostation.core.storage import write_atomically
from biostation.edge.fusion.calibration import Calibration

FORMAT = 1
MOST_MEGABYTES = 200
DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ImportError,
    EOFError,
    BadZipFile,
    zlib.error,
    RecursionError,
    MemoryError,
)


@dataclass(eq=False)
class Fitted:
    """As in scikit-learn, the options are the constructor's arguments, and the name of what was learnt ends in "_"."""

    _kinds: ClassVar[dict[str, type["Fitted"]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        Fitted._kinds[_name_of(cls)] = cls

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(self)}

    def set_params(self, **options: Any) -> Self:
        vars(self).update(type(self)(**self.get_params() | options).get_params())
        return self

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {}
        outline = json.dumps({"format": FORMAT, "content": _outlined(self, arrays)})
        return pack_arrays(arrays | {"outline": np.frombuffer(outline.encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, packed: bytes, where: str = "The data") -> Self:
        try:
            arrays = unpack_arrays(packed)
            outline = json.loads(arrays["outline"].tobytes())
            if outline["format"] == FORMAT and isinstance(restored := _restored(outline["content"], arrays), cls):
                return restored
        except DAMAGE:
            pass
        raise InputError(f"{where} holds no fitted fusion, is damaged or is of another release", "Fit it again.")

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_bytes(read_bytes(Path(path), MOST_MEGABYTES), str(path))


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _outlined(value: object, arrays: dict[str, Any]) -> object:
    match value:
        case Fitted():
            return {"kind": _name_of(type(value)), "state": _outlined(vars(value), arrays)}
        case Calibration():
            return {"calibration": value.model_dump()}
        case np.ndarray():
            arrays[name := str(len(arrays))] = value
            return {"array": name}
        case dict():
            return {"entries": {key: _outlined(entry, arrays) for key, entry in value.items()}}
        case list() | tuple():
            return [_outlined(entry, arrays) for entry in value]
        case np.generic():
            return value.item()
    return value


def _restored(outline: object, arrays: Any) -> Any:
    match outline:
        case {"kind": str(kind), "state": state}:
            if kind not in Fitted._kinds and kind.startswith(f"{__package__}."):
                importlib.import_module(kind.partition(":")[0])
            fitted = object.__new__(Fitted._kinds[kind])
            vars(fitted).update(_restored(state, arrays))
            return fitted
        case {"calibration": values}:
            return Calibration.model_validate(values)
        case {"array": name}:
            return arrays[name]
        case {"entries": dict(entries)}:
            return {key: _restored(entry, arrays) for key, entry in entries.items()}
        case list():
            return [_restored(entry, arrays) for entry in outline]
    return outline
