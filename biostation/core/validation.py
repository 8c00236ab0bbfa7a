"""Settings and stored documents, checked field by field."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from biostation.core.errors import InputError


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
            key = ".".join(map(str, problem["loc"]))
            reason = (
                "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
            )
            problems.append(f"{key}: {reason}" if key else reason)
        raise InputError(f"{where}: {'; '.join(problems)}", "Correct it and try again.") from None
