"""Cells that hold a number among other text, or several: `12:00:01.250 -> 0.3`, `x=0.3`, `0.3 g` or `[1, 2, 3]`.

The rows show a template, which splits each such cell into cells of one value.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from shaftwise.io.names import RESERVED, is_unit, time_name
from shaftwise.io.tables.layout import Layout, find_layout
from shaftwise.io.tables.rows import Row, is_word

_CLOCK = r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.:]\d+)?"
_NUMBER = r"[+-]?(?:\d+(?:%s\d*)?|\.\d+)(?:[eE][+-]?\d+)?|(?i:nan|[+-]?inf)\b"
# The digits of S1, node-1 or 10.0.0.1 are part of a name.
_VALUE = rf"(?<![\w.])(?<![^\W\d]-)({_CLOCK}|{_NUMBER})(?![\d.])"
_WITH_POINT, _WITH_COMMA = re.compile(_VALUE % r"\."), re.compile(_VALUE % "[.,]")
_BETWEEN_NAMES = re.compile(r"\s*(?:->|[,;|\t])\s*|(?<=\])\s+")
# A column with more templates than this is free text.
MAX_TEMPLATES = 16
MIN_SHARE = 0.8


def _parts(cell: str) -> tuple[list[str], tuple[str, ...]]:
    """The values, and the words before, between and after them."""
    decimal_comma = cell.count(",") == 1 and "." not in cell and "[" not in cell
    parts = (_WITH_COMMA if decimal_comma else _WITH_POINT).split(cell)
    return parts[1::2], tuple(" ".join(re.findall(r"[^\W_][\w/²^]*", text)) for text in parts[::2])


def _template(words: Sequence[str]) -> str:
    return " ".join(filter(None, words))


@dataclass(frozen=True)
class _Packed:
    """One column's templates. `words` are those of its fullest cell."""

    templates: frozenset[str]
    words: tuple[str, ...]

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self | None:
        """The templates of a column, if most of its cells fit them and they hold readings, not names."""
        worded = [cell for cell in cells if is_word(cell)]
        # "Pump 7" is a name.
        parts = [_parts(cell) for cell in worded if not re.fullmatch(r"[^\d:=>\[(+-]+\d+", cell)]
        parts = [(values, words) for values, words in parts if values]
        templates = Counter(_template(words) for _, words in parts).most_common(MAX_TEMPLATES)
        common = frozenset(template for template, count in templates if count > 1 or len(cells) < 3)
        known = [(values, words) for values, words in parts if _template(words) in common]
        if not known or len(known) < MIN_SHARE * len(cells):
            return None
        varied = len({tuple(values) for values, _ in known}) > min(MAX_TEMPLATES, len(cells) // 2)
        measured = any(re.search(r"[.,]", value) for values, _ in known for value in values)
        return cls(common, max((words for _, words in known), key=len)) if varied or measured else None

    @property
    def keyed(self) -> bool:
        """Words that change from row to row may name a sensor, and get a cell of their own."""
        return len(self.templates) > 1

    @property
    def width(self) -> int:
        """The number of cells that each one is split into."""
        return len(self.words) - 1 + self.keyed

    def split(self, cell: str, *, heads: bool) -> list[str]:
        """With `heads`, a cell that is not of the template is the name of all the values under it."""
        values, words = _parts(cell)
        key = [_template(words)] * self.keyed
        names = _BETWEEN_NAMES.split(cell.strip())
        if values and _template(words) in self.templates:
            cells = key + values
        elif len(names) == self.width - self.keyed and self.width > 1:
            cells = ["source"] * self.keyed + names
        elif heads and self.width > 1 and is_word(cell):
            cells = ["source"] * self.keyed + [f"{cell} {at + 1}" for at in range(self.width - self.keyed)]
        else:
            cells = [cell]
        return cells + [""] * (self.width - len(cells))

    def labels(self) -> list[tuple[str, str | None]]:
        """The name and the unit that the template gives each of its cells."""
        if self.keyed:
            return [("", None)] * self.width
        texts = [text.split() for text in self.words]
        units = [text[0] if text and is_unit(text[0]) else None for text in texts[1:]]
        names = [texts[0], *(text[bool(unit) :] for text, unit in zip(texts[1:], units, strict=True))]
        return [(" ".join(name), unit) for name, unit in zip(names, units, strict=False)]


@dataclass(frozen=True)
class Packing:
    """The columns whose cells are to be split, by position, among the `width` that the rows have."""

    columns: Mapping[int, _Packed]
    width: int

    @classmethod
    def of(cls, head: Sequence[Row], layout: Layout) -> Self | None:
        """Dates in a spelling that is not known stay whole, since their numbers are no channels."""
        rows = [row for row in head[len(head) // 2 :] if any(row)]
        rows = rows[:: max(1, len(rows) // (4 * MAX_TEMPLATES))]
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        known = layout.columns
        found = {
            at: packed
            for at in range(width)
            if not (at < len(known) and (known[at].kind != "text" or time_name(known[at].name)[0]))
            and (packed := _Packed.of([row[at].strip() for row in rows if at < len(row)]))
        }
        return cls(found, width) if found else None

    def split(self, row: Row) -> Row:
        """The row with each packed cell replaced by cells of one value."""
        heads = len(row) == self.width > 1
        cells: list[str] = []
        for at, cell in enumerate(row):
            cells += self.columns[at].split(cell, heads=heads) if at in self.columns else [cell]
        return cells

    def labelled(self, layout: Layout) -> Layout:
        """The layout of the split rows, with the names and units that stood beside the values."""
        labels = [
            label
            for at in range(self.width)
            for label in (self.columns[at].labels() if at in self.columns else [("", None)])
        ]
        labels += [("", None)] * len(layout.columns)
        columns = tuple(
            replace(column, name=column.name or name, unit=column.unit or unit)
            if column.kind == "number"
            else column
            for column, (name, unit) in zip(layout.columns, labels, strict=False)
        )
        return replace(layout, columns=columns)


def packed_layout(name: str, head: Sequence[Row], separator: str = "\t") -> tuple[Layout, Packing | None]:
    """The layout, and how the rows must be split to have it. A manifest or a feature table is never split."""
    layout = find_layout(name, head, separator)
    listed = any(column.key in ("file", *RESERVED) and column.key != "time" for column in layout.columns)
    if listed or not (packing := Packing.of(head, layout)):
        return layout, None
    split = find_layout(name, [packing.split(row) for row in head], separator)
    return packing.labelled(split), packing
