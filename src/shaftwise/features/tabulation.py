"""From inputs of any kind to one table of features."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import pandas as pd

from shaftwise.core.errors import NotAssessableError, ShaftwiseError, listing
from shaftwise.features.cache import FeatureCache, Rows, cache_key
from shaftwise.features.context import FeatureFunction
from shaftwise.features.examples import example_curves
from shaftwise.features.extract import extract
from shaftwise.features.plan import Extraction, Plan, make_plan, outline
from shaftwise.features.stored_tables import features_for, stored_plan
from shaftwise.io.entry import META, Entry, FeatureTable
from shaftwise.io.options import undone
from shaftwise.parallel.batch import Batch
from shaftwise.recording import BLOCK_SAMPLES
from shaftwise.recording.fingerprints import fingerprints
from shaftwise.results.curves import Curve
from shaftwise.results.diagnosis import Failure

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Tabulated:
    """`plan` says how the features were computed, if Shaftwise computed them.

    `examples` has the curves of the first recording of each label.
    """

    table: FeatureTable
    plan: Plan | None
    failures: tuple[Failure, ...] = ()
    examples: Mapping[str, tuple[Curve, ...]] = field(default_factory=dict)

    @property
    def frame(self) -> pd.DataFrame:
        """The table as one DataFrame, which `train` takes back."""
        return pd.concat([self.table.about, self.table.features], axis=1)


def tabulate(
    items: Sequence[Entry | FeatureTable],
    how: Extraction | Plan,
    functions: Sequence[FeatureFunction],
    batch: Batch,
) -> Tabulated:
    """A recording that cannot be used costs only itself, unless none is left."""
    found = _tabulated(items, how, functions, batch)
    return replace(
        found,
        table=replace(found.table, files=tuple(dict.fromkeys(file for item in items for file in item.files))),
    )


def _tabulated(
    items: Sequence[Entry | FeatureTable],
    how: Extraction | Plan,
    functions: Sequence[FeatureFunction],
    batch: Batch,
) -> Tabulated:
    entries = [item for item in items if isinstance(item, Entry)]
    tables = [item for item in items if isinstance(item, FeatureTable)]
    if isinstance(how, Plan) and not tables:
        return _extracted(entries, how, functions, batch, [])
    outlines = list(
        batch.map(_guarded(lambda entry: outline(entry.open(), how.segments)), entries, "Reading")
    )
    failures = [result for result in outlines if isinstance(result, Failure)]
    readable = [result for result in outlines if not isinstance(result, Failure)]
    if tables and readable:
        raise ShaftwiseError(
            f"{tables[0].name} is a feature table, and cannot be mixed with recordings. Pass one kind."
        )
    if tables:
        table = _joined(tables)
        return Tabulated(table, stored_plan(table), tuple(failures))
    if not readable:
        raise _nothing_left(failures)
    assert isinstance(how, Extraction)
    plan, notices = make_plan(how, readable, functions)
    usable = [
        entry for entry, result in zip(entries, outlines, strict=True) if not isinstance(result, Failure)
    ]
    tabulated = _extracted(usable, plan, functions, batch, notices)
    return replace(tabulated, failures=(*failures, *tabulated.failures))


def _guarded(job: Callable[[Entry], T]) -> Callable[[Entry], T | Failure]:
    def run(entry: Entry) -> T | Failure:
        try:
            return job(entry)
        except NotAssessableError as error:
            return Failure(entry.file, entry.row, f"{entry.file} is not assessable. {error}")
        except ShaftwiseError as error:
            return Failure(entry.file, entry.row, str(error))

    return run


def _nothing_left(failures: Sequence[Failure]) -> ShaftwiseError:
    if not failures:
        return ShaftwiseError("There are no recordings in the input. Pass a file, a folder or a manifest.")
    others = f" None of the {len(failures)} recordings can be used." if len(failures) > 1 else ""
    return ShaftwiseError(failures[0].error + others)


def _extracted(
    entries: Sequence[Entry],
    plan: Plan,
    functions: Sequence[FeatureFunction],
    batch: Batch,
    notices: list[str],
) -> Tabulated:
    cache = None if functions else FeatureCache.configured()
    first_of_label = {entry.label: entry for entry in reversed(entries) if entry.label}
    jobs = [(entry, first_of_label.get(entry.label or "") is entry) for entry in entries]

    def job(given: tuple[Entry, bool]) -> tuple[Rows, tuple[str, ...], tuple[Curve, ...]] | Failure:
        return _guarded(partial(_rows, plan=plan, functions=functions, cache=cache, pictured=given[1]))(
            given[0]
        )

    examples: dict[str, tuple[Curve, ...]] = {}
    failures, features, about = [], [], []
    noticed: dict[str, list[str]] = {}
    # The kernels of the plain sets run side by side on threads, which cost nothing to start.
    portable = plan.any_rate and all(entry.in_files for entry in entries)
    results = batch.map(
        job, jobs, "Features", lambda given, reason: undone(given[0], reason), portable=portable
    )
    for entry, (file, recording), result in zip(entries, _names(entries), results, strict=True):
        if isinstance(result, Failure):
            failures.append(result)
            continue
        rows, own_notices, curves = result
        if entry.label and curves:
            examples[entry.label] = curves
        facts = {name: rows.facts[name] for name in ("sample_rate", "seconds", "rms", "rpm", "fingerprints")}
        place = {"row": entry.row, "start_s": rows.starts, "asset": entry.asset, "point": entry.point}
        meta = {META + name: value for name, value in {**place, **facts, **entry.meta, "file": file}.items()}
        reserved = {
            name: getattr(entry, name) for name in ("label", "severity", "specimen", "time", "failed_at")
        }
        known = {
            name: value
            for name, value in ({"recording": recording} | reserved | meta).items()
            if value is not None
        }
        features.append(rows.features)
        about.append(pd.DataFrame(known, index=rows.features.index))
        for notice in own_notices:
            noticed.setdefault(notice, []).append(entry.file)
    if not features:
        raise _nothing_left(failures)
    notices += [f"{listing(files)}: {notice}" for notice, files in noticed.items()]
    table = FeatureTable(
        "The data",
        pd.concat(features, ignore_index=True),
        pd.concat(about, ignore_index=True),
        plan.model_dump_json(),
        tuple(notices),
    )
    return Tabulated(table, plan, tuple(failures), dict(sorted(examples.items())))


def _rows(
    entry: Entry,
    *,
    plan: Plan,
    functions: Sequence[FeatureFunction],
    cache: FeatureCache | None,
    pictured: bool,
) -> tuple[Rows, tuple[str, ...], tuple[Curve, ...]]:
    """The entry's features, from the cache if they are there; its notices; and its curves, if `pictured`."""
    recording = entry.open()
    key = cache_key(recording, plan) if cache else ""
    if not (rows := cache and cache.get(key)):
        extracted = extract(recording, plan, functions)
        first, shaft_hz = extracted.channels[0], recording.stated_shaft_hz
        facts = {
            "channel": first.name,
            "notices": extracted.notices,
            "sample_rate": first.rate,
            "seconds": first.seconds,
            "rms": float(first.read(0, BLOCK_SAMPLES).std()),
            "fingerprints": fingerprints(first) or None,
            "rpm": shaft_hz and shaft_hz * 60,
        }
        rows = Rows(extracted.features, extracted.starts, facts)
        if cache:
            cache.put(key, rows)
    shown = [channel for channel in recording.channels if pictured and channel.name == rows.facts["channel"]]
    return (
        rows,
        (*recording.notices, *rows.facts["notices"]),
        example_curves(recording, shown[0], plan) if shown else (),
    )


def _names(entries: Sequence[Entry]) -> list[tuple[str, str]]:
    """For each entry, a name that it shares with those cut from the same file, and a name of its own."""
    files: dict[str, str] = {}
    namesakes: Counter[str] = Counter()
    for entry in entries:
        if entry.source not in files:
            namesakes[entry.file] += 1
            count = namesakes[entry.file]
            files[entry.source] = entry.file if count == 1 else f"{entry.file} ({count})"
    parts, seen = Counter(entry.source for entry in entries), Counter[str]()
    names = []
    for entry in entries:
        seen[entry.source] += 1
        file = files[entry.source]
        names.append((file, file if parts[entry.source] == 1 else f"{file} part {seen[entry.source]}"))
    return names


def _joined(tables: Sequence[FeatureTable]) -> FeatureTable:
    first = tables[0]
    columns = list(first.features.columns)
    if len(tables) == 1:
        return first
    return FeatureTable(
        listing(table.name for table in tables),
        pd.concat([features_for(table, columns, stored_plan(first)) for table in tables], ignore_index=True),
        pd.concat([table.about for table in tables], ignore_index=True),
        first.origin if all(table.origin for table in tables) else None,
        tuple(notice for table in tables for notice in table.notices),
    )
