"""Errors that a user can act on. Each is one line: what, why, and the remedy."""

import difflib
import importlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import TypeVar

from shaftwise.core.reasons import Reason

T = TypeVar("T")

LISTED_NAMES = 12
# A library's own message can quote a whole damaged line.
QUOTED_CHARACTERS = 160


class ShaftwiseError(Exception):
    """The input or the request is wrong. The command prints the message and no traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(line.strip() for line in message.splitlines()))


class NotAssessableError(ShaftwiseError):
    """The file was read, but its signal cannot support the answer that was asked for. `reason` says why, as data."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


def refusal(key: str, /, **facts: object) -> NotAssessableError:
    """The error to raise for the `Reason` with this key and these facts."""
    return NotAssessableError(Reason(key, **facts))


def detail(error: BaseException) -> str:
    """A library's message in brackets, or nothing where it speaks only of the code's own insides."""
    # scikit-learn's message on a bad setting is of both kinds, and worth reading.
    inner = isinstance(error, ArithmeticError | TypeError | LookupError | AttributeError)
    if inner and not isinstance(error, ValueError):
        return ""
    said = "".join(char if char.isprintable() else " " for char in str(error)[:QUOTED_CHARACTERS]).strip(" .")
    return f" ({said})" if said else ""


@contextmanager
def calculating(name: object) -> Iterator[None]:
    """Values that each passed their check may together be absurd. That costs one input, and is said in words."""
    try:
        yield
    except (ArithmeticError, TypeError) as error:
        raise ShaftwiseError(
            f"{name} cannot be worked on: a value is far out of range, or of the wrong kind. Check the sample rate,"
            " the speed and the settings. If they are right, report this."
        ) from error


def listing(names: Iterable[object]) -> str:
    """Names joined by commas, cut short where there are many."""
    texts = [str(name) for name in names]
    more = len(texts) - LISTED_NAMES
    return ", ".join(texts[:LISTED_NAMES]) + (f" and {more} more" if more > 0 else "")


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest spelling, or else the choices."""
    choices = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(typed.casefold(), choices, n=1)
    return f"Did you mean '{choices[near[0]]}'?" if near else f"Choose from: {listing(choices.values())}."


def look_up(table: Mapping[str, T], name: str, kind: str) -> T:
    """The entry of that name, or an error that suggests the near spelling."""
    if name not in table:
        raise ShaftwiseError(f"There is no {kind} named '{name}'. {suggestion(name, table)}")
    return table[name]


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ShaftwiseError(
            f"{purpose} needs the package {module}. In the Shaftwise folder, run: pip install '.[{extra}]'"
        ) from error
