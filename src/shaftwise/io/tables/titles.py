"""The lines above a table, and the settings in them by name."""

import re
from collections.abc import Iterator, Sequence

from shaftwise.io.names import HERTZ, LONGEST_NAME, fold, is_unit
from shaftwise.io.tables.numbers import is_missing, is_number
from shaftwise.io.tables.rows import Row, extent, is_value

_SETTING = re.compile(r"[#%/;*\s]*([^:=]+?)\s*[:=]\s*(.*)")
# A colon between digits is a clock's.
_ASSIGNS = re.compile(r"(?<!\d):|:(?!\d)|=")
_VALUE = re.compile(r"\s*((?:\S*\d\S*(?:\s+|$))*)(\S*)\s*")
_IN_PROSE = re.compile(
    r"(?i)\b(sampled at|sampl(?:e|ing) (?:rate|frequency)|fs|odr)(?: of| is)? (\d[\d.,]* ?k?hz)\b"
)


def settings_in(line: str) -> Iterator[tuple[str, str]]:
    """The names and values on a line that may hold several.

    >>> list(settings_in("# Config: data_rate = 1000.0 Hz, range=8 g filter: off"))
    [('data_rate', '1000.0 Hz'), ('range', '8 g'), ('filter', 'off')]
    """
    yield from _IN_PROSE.findall(line)
    name, *parts = _ASSIGNS.split(line.lstrip("#%/;* \t"))
    name = re.split(r"[,;|(] ?(?!\S*\))| - ", name)[-1]
    for place, part in enumerate(parts, 1):
        value, following = part, ""
        if place < len(parts) and (found := re.fullmatch(r"(.*)[,;|\t](?!\d)(.*)", part)):
            value, following = found.groups()
        elif place < len(parts) and (found := _VALUE.match(part)):
            # After a number comes its unit, if any, and else the value is one word.
            numbers, word, rest = found[1], found[2], part[found.end() :]
            owned = rest and (not numbers or fold(word) in HERTZ or is_unit(word))
            value, following = (numbers + word, rest) if owned else (numbers, f"{word} {rest}")
        if value.strip():
            yield name.strip(), value.strip()
        name = following


def facts_in(rows: Sequence[Row]) -> dict[str, tuple[str, ...]]:
    """The settings in rows such as `Rate, 1000, Hz` or `Rate: 1000`: each name, with the cells after it."""
    facts = {}
    for row in rows:
        cells = list(row[: extent(row)])
        if cells and len(cells[0]) <= LONGEST_NAME and (found := _SETTING.fullmatch(cells[0])):
            cells[:1] = filter(None, found.groups())
        elif len(line := " ".join(cells)) <= LONGEST_NAME and (found := _SETTING.fullmatch(line)):
            # In a file that is split at spaces, "Sample rate: 1 kHz" comes as four cells.
            cells = list(found.groups()) if any(cell.endswith((":", "=")) for cell in cells) else cells
        if len(cells) > 1 and cells[0]:
            facts[cells[0]] = tuple(cells[1:])
    return facts


def title_lines(rows: Sequence[Row], glue: str) -> tuple[str, ...]:
    """The rows as lines of text, with `glue` between their cells. Empty and very long ones are left out."""
    return tuple(line for row in rows if 0 < len(line := glue.join(filter(None, row))) <= 4 * LONGEST_NAME)


def passed_over(rows: Sequence[Row]) -> tuple[str, ...]:
    """A notice of the rows of numbers above a table, which may be another one."""
    count = sum(
        any(row) and all(is_missing(cell) or is_value(cell) for cell in row) and any(map(is_number, row))
        for row in rows
    )
    return (f"{count} row(s) of numbers above the table were left out.",) if count else ()


def settings_beside(data: Sequence[Row], values: Sequence[int]) -> dict[str, tuple[str, ...]]:
    """Tektronix gives each channel five columns: a setting's name, value and unit, then time and signal."""
    facts: dict[str, tuple[str, ...]] = {}
    for time in values:
        if time >= 3 and not any(data[-1][time - 3 : time]):
            for key, cells in facts_in([row[time - 3 : time] for row in data]).items():
                facts[key] = facts.get(key, ()) + cells
    return facts


def stated_above(
    rows: Sequence[Row], titles: Sequence[str], names: Row, units: Row
) -> dict[str, tuple[str, ...]]:
    """The settings above the data: in the `rows` over the header, and in the header's `names` and `units`.

    Each row is one setting with its cells, unless its line in `titles` is seen to hold several.
    """
    facts = facts_in(rows)
    listed = {key: (value,) for line in titles for key, value in settings_in(line)}
    for key, value in listed.items():
        if key not in facts or _ASSIGNS.search(facts[key][0]):
            facts[key] = value
    # Rigol puts Start and Increment in the header and their values among the units.
    facts |= {key: (value,) for key, value in zip(names, units, strict=False) if is_number(value)}
    # Newer Rigol scopes write them into the header, as `tInc = 2e-09`.
    return facts | facts_in([[title] for title in names if "=" in title])
