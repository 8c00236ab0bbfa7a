"""Settings and stored documents, checked field by field."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from biostation.core.errors import InputError

NAME_PATTERN, NAME_RULE = r"^[A-Za-z0-9_-]{1,64}$", "up to 64 letters (A to Z), digits, - and _"


class Strict(BaseModel):
    """Frozen, with unknown keys and non-finite numbers refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: object, where: str) -> Model:
    """`values` as a `model`, or an InputError that names `where` they came from and each key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key, reason = ".".join(map(str, problem["loc"])), _reason(problem)
            problems.append(f"{key}: {reason}" if key else reason)
        raise InputError(f"{where}: {'; '.join(problems)}", "Correct it and try again.") from None


def _reason(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "extra_forbidden":
        return "unknown key"
    if problem.get("ctx", {}).get("pattern") == NAME_PATTERN:
        return f"a name has {NAME_RULE}"
    return str(problem["msg"]).removeprefix("Value error, ")
