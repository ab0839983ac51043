"""Checks of what users state: the base of every settings file, and single arguments."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from shaftwise.core.errors import ShaftwiseError, suggestion

T = TypeVar("T")

_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class Schema(BaseModel):
    """Frozen settings, whose keys may be in any letter case. An unknown key is refused, with the near spelling."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        folded: dict[str, Any] = {}
        for typed, value in data.items():
            key = str(typed).strip().casefold()
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{typed}'. {suggestion(key, cls.model_fields)}")
            if key in folded:
                raise ValueError(f"the key '{key}' is given twice. Remove one.")
            folded[key] = value
        return folded

    @classmethod
    def parse(cls, data: object, source: str) -> Self:
        """Check `data`. The error names `source`, the place of the first fault and the remedy."""
        try:
            return cls.model_validate(data)
        except ShaftwiseError as error:
            raise ShaftwiseError(f"{source}: {error}") from None
        except ValidationError as error:
            fault = error.errors()[0]
            place = " ".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"])
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "missing":
                cause = "this is missing. Add it."
            elif fault["type"] != "value_error":
                cause = f"{cause}, not {fault['input']!r}."
            raise ShaftwiseError(": ".join(filter(None, (source, place, cause)))) from None


def checked(subject: str, value: object, kind: type[T]) -> T:
    """An argument from Python as the kind that it must be: "1500" is a number, and "fast" is refused in words."""
    try:
        return value if type(value) is kind else _adapter(kind).validate_python(value)
    except ValidationError:
        wanted = {float: "a number", int: "a whole number", str: "a text", Path: "a path"}[kind]
        raise ShaftwiseError(f"{subject} must be {wanted}, not {repr(value)[:40]}.") from None


def checked_options(options: Mapping[str, Any], kinds: Mapping[str, type]) -> dict[str, Any]:
    """The options, with those that `kinds` lists as `checked` gives them."""
    given = {name: value for name, value in options.items() if name in kinds and value is not None}
    return {**options, **{name: checked(name, value, kinds[name]) for name, value in given.items()}}
