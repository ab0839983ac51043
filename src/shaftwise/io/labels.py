"""Labels and specimens that differ only in how they were typed."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shaftwise.io.entry import Entry, FeatureTable, Item
from shaftwise.io.names import fold

_UNIFIED = ("label", "specimen", "asset", "point")


def _key(text: str) -> str:
    # A space between digits stays, since bearing "1 11" is not bearing "11 1".
    return re.sub(r"(?<!\d) | (?!\d)|[\u200b-\u200f\u2060\ufeff]", "", fold(text)).rstrip(".")


def spellings(texts: Sequence[str]) -> dict[str, str]:
    """Each spelling, mapped to the commonest one that differs from it only in letter case or spaces."""
    uses = Counter(texts)
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, count in uses.items():
        groups[_key(text)]["+".join(" ".join(part.split()) for part in text.split("+"))] += count
    # A tie goes to the plainest spelling, in lower case, whatever the order of the rows.
    best = {
        key: max(counts, key=lambda text: (counts[text], text.isascii(), not text.endswith("."), text))
        for key, counts in groups.items()
    }
    return {text: best[_key(text)] for text in uses}


def unify(items: Sequence[Item]) -> list[Item]:
    """The items with one spelling for each label, specimen, asset and point, across all of them."""
    entries = [item for item in items if isinstance(item, Entry)]
    tables = [item.about for item in items if isinstance(item, FeatureTable)]
    usual = {
        key: spellings(
            [text for entry in entries if (text := getattr(entry, key))]
            + [text for about in tables if key in about for text in about[key] if isinstance(text, str)]
        )
        for key in _UNIFIED
    }

    changed = {key: known for key, known in usual.items() if any(a != b for a, b in known.items())}

    def respelled(item: Item) -> Item:
        if isinstance(item, Entry):
            texts: dict[str, Any] = {key: known.get(getattr(item, key)) for key, known in changed.items()}
            return replace(item, **texts)
        columns = {key: item.about[key].map(known) for key, known in changed.items() if key in item.about}
        return replace(item, about=item.about.assign(**columns))

    return [respelled(item) for item in items] if changed else list(items)
