"""When a recording was made, in seconds since 1970. A time without a zone is in UTC, as in a manifest."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from shaftwise.core.errors import ShaftwiseError

_FIELDS = {
    "%Y": r"\d{4}",
    "%b": "[A-Za-z]{3}",
    "%j": r"\d{3}",
    "%f": r"\d{1,6}",
    "%z": r"(?:Z|[+-]\d\d:?\d\d)",
    **dict.fromkeys(("%y", "%m", "%d", "%H", "%M", "%S"), r"\d\d"),
}
# With the year first and the time to the second, a name can be read in one way only.
_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)"
    + r"[-_.:T ]?(\d\d)" * 5
    + r"(?:[._]?(\d{3}|\d{6}))?(?!\d)"
    # A minus and four digits may be a counter.
    + r"(\+(?:0\d|1[0-4]):?[0-5]\d(?!\d)|-(?:0\d|1[0-2]):[0-5]\d)?"
)


def checked_pattern(pattern: str) -> str:
    """The `time_pattern` of an asset, if it has a year and uses only known `strptime` fields, each once."""
    fields = re.findall("%.?", pattern)
    if set(fields) - _FIELDS.keys() or len(set(fields)) < len(fields) or not {"%Y", "%y"} & set(fields):
        raise ValueError(
            f"it needs a year, and may use each of {' '.join(_FIELDS)} once, as in %d-%m-%Y_%H%M."
        )
    return pattern


def seconds_of(moment: datetime) -> float:
    """The moment in seconds since 1970. One without a zone is taken to be in UTC."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def moment_text(seconds: float) -> str:
    """Seconds since 1970 as ISO 8601 in UTC, as `forecast` writes it."""
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None).isoformat()


def time_in_name(name: str, pattern: str | None) -> float | None:
    """The time in a file's name, in seconds since 1970. `pattern` is in the notation of `strptime`.

    The pattern may stand anywhere in the name. Without one, a name that holds no date gives None.

    >>> moment_text(time_in_name("pump7_20240131_120500.wav", None))
    '2024-01-31T12:05:00'
    >>> moment_text(time_in_name("pump7 31-01-2024 1205.wav", "%d-%m-%Y %H%M"))
    '2024-01-31T12:05:00'
    """
    if pattern is None:
        with suppress(ValueError):
            if found := _YEAR_FIRST.search(name):
                whole = datetime.strptime("".join(found.groups()[:6]) + (found[8] or "Z"), "%Y%m%d%H%M%S%z")
                return seconds_of(whole) + float(f"0.{found[7] or 0}")
        return None
    parts = (_FIELDS.get(part, re.escape(part)) for part in re.split("(%.)", pattern))
    with suppress(ValueError):
        if found := re.search(rf"(?<!\d){''.join(parts)}(?!\d)", name):
            return seconds_of(datetime.strptime(found[0], pattern))
    raise ShaftwiseError(
        f"{name} has no date like {pattern} in its name. Rename it, or correct time_pattern."
    )
