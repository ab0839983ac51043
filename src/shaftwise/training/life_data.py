"""What a life model is learned from: the histories' trends, and the groups that are held out."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import chain
from typing import Any

import pandas as pd

from shaftwise.analysis.recording import Analysis
from shaftwise.core.errors import ShaftwiseError, listing, suggestion
from shaftwise.diagnosis.history import History
from shaftwise.diagnosis.measure.values import VALUES_VERSION
from shaftwise.diagnosis.reading import HIGH_FREQUENCY, VELOCITY, Reading
from shaftwise.diagnosis.roles import named_role
from shaftwise.diagnosis.screening import Screened
from shaftwise.features.context import FeatureFunction
from shaftwise.features.plan import Plan, make_plan, outline
from shaftwise.features.stored_tables import stored_plan
from shaftwise.io import collect
from shaftwise.io.entry import META, Entry, FeatureTable, Stated
from shaftwise.model.life import LifeCard
from shaftwise.parallel.batch import Batch
from shaftwise.prognosis.history import Gathered, gather
from shaftwise.prognosis.leaks import leaking
from shaftwise.prognosis.lives import Lives
from shaftwise.prognosis.ranking import Rank, rank_indicators
from shaftwise.prognosis.reading import take_reading, with_features
from shaftwise.prognosis.transitions import MAX_STATES, count_steps
from shaftwise.prognosis.trends import usable_values
from shaftwise.recipes import Recipe
from shaftwise.training.data import StudyProtocol
from shaftwise.training.results import LIBRARIES

# One to test on, and two more so that the training folds can measure their own errors.
MIN_FAILURES = 3


@dataclass(frozen=True, eq=False)
class LifeData:
    """`card` says how the indicators are made. It lacks what only a fit can tell."""

    recipe: Recipe
    functions: tuple[FeatureFunction, ...]
    card: LifeCard
    gathered: Gathered
    lives: Lives
    tested: Lives | None
    ranking: list[Rank]


def life_data(
    data: Any,
    test: Any,
    recipe: Recipe,
    functions: Sequence[FeatureFunction],
    protocol: StudyProtocol,
    stated: Stated,
    batch: Batch,
) -> LifeData:
    """Read the histories of `data` and of any `test`, and make the trends of the indicators that all share.

    It is an error if no shared indicator varies, or if too few groups have failed to validate on.
    """
    items = collect(data, stated, history=True)
    tables = [item for item in items if isinstance(item, FeatureTable)]
    plan = stored_plan(tables[0]) if tables else _plan(items, recipe, functions)
    read = partial(_reading, plan, functions, recipe.segments)
    gathered = gather(items, read, batch, portable=not functions)
    histories = gathered.histories
    names = _shared_names(histories, of_features=bool(plan and not tables))
    unit = next((history.unit for history in histories if history.unit), None)

    def values_of(these: Sequence[History]) -> list[pd.DataFrame]:
        return [usable_values(one, names, unit, Screened.of(one, {}).left_out) for one in these]

    values = values_of(histories)
    whole = pd.concat(values)
    names = [name for name in names if whole[name].nunique() > 1]
    if leaks := leaking(histories, values, names):
        names = [name for name in names if name not in leaks]
        gathered.notices.append(
            f"{listing(leaks)}: left out, since it gives the life away. A part that still runs has no such column."
        )
    if not names:
        raise ShaftwiseError(
            "The histories share no indicator that varies, so no life can be learned. Add one."
        )
    values = [own[names] for own in values]
    logged = [name for name in names if named_role(name) == "vibration" and (whole[name].dropna() > 0).all()]
    by_column = [_groups(gathered, column) for column in protocol.hold_out or ["specimen"]]
    groups = [", ".join(map(str, own)) for own in zip(*by_column, strict=True)]
    lives = Lives.of(histories, values, logged, groups)
    used = set(lives.about["specimen"].unique())
    if unused := [one.specimen for one in histories if one.specimen not in used]:
        notice = f"{listing(unused)}: left out, for want of a usable reading before the failure."
        gathered.notices.append(notice)
    _require_failures(lives, protocol)
    tested = None
    if test is not None:
        test_items = collect(test, stated, feature_names=names, history=True)
        aside = gather(test_items, read, batch, indicators=names)
        gathered.files.extend(aside.files)
        gathered.failures.extend(aside.failures)
        own = values_of(aside.histories)
        if aside.histories[0].dated != histories[0].dated or not any(map(len, own)):
            raise ShaftwiseError(f"The test data need times like the training data's, and {listing(names)}.")
        tested = Lives.of(aside.histories, own, logged, [one.specimen for one in aside.histories])
    steps = count_steps(histories)
    graded = len({start for start, _ in steps}) < MAX_STATES
    stored_steps = tuple((start, None if math.isinf(end) else end, n) for (start, end), n in steps.items())
    card = LifeCard(
        recipe=recipe.name,
        estimator="",
        indicators=tuple(names),
        logged=tuple(logged),
        plan=plan,
        version=None if plan or tables else VALUES_VERSION,
        unit=unit,
        dated=histories[0].dated,
        rests_on=(),
        steps=stored_steps if graded else (),
        validation={},
        libraries={name: version(name) for name in LIBRARIES},
    )
    courses = [
        own.set_axis(pd.Index(one.times[own.index])) for one, own in zip(histories, values, strict=True)
    ]
    ranking = rank_indicators(courses, [one.failed_at is not None for one in histories])
    return LifeData(recipe, tuple(functions), card, gathered, lives, tested, ranking)


def _reading(
    plan: Plan | None, functions: Sequence[FeatureFunction], segments: bool, _: Entry, analysis: Analysis
) -> Reading:
    return with_features(take_reading(analysis, segments=segments), analysis, plan, functions).trend_only()


def _plan(
    items: Sequence[Entry | FeatureTable], recipe: Recipe, functions: Sequence[FeatureFunction]
) -> Plan | None:
    """None for the default recipe, which stands on the indicators of a reading."""
    if recipe.is_default and not functions:
        return None
    outlines = []
    for entry in items:
        # A recording that cannot be used is reported when its reading is taken.
        with suppress(ShaftwiseError):
            outlines += [outline(entry.open(), recipe.segments)] if isinstance(entry, Entry) else []
    return make_plan(recipe, outlines, functions)[0] if outlines else None


def _shared_names(histories: Sequence[History], *, of_features: bool) -> list[str]:
    """What every specimen has. The level of a named channel is left out, since the next machine names its own."""
    each = []
    for history in histories:
        values = (one.features if of_features else one.indicators for one in history.readings)
        if own := dict.fromkeys(chain.from_iterable(values)):
            each.append(own)
    shared = [name for name in (each[0] if each else ()) if all(name in names for names in each)]
    readings = histories[0].readings
    if of_features or not any(reading.recorded for reading in readings):
        return shared
    # The bands hold what these two levels do. The velocity counts where a limit on it may have ended the life.
    spare = (
        {HIGH_FREQUENCY} if any(reading.zone_limit for reading in readings) else {HIGH_FREQUENCY, VELOCITY}
    )
    return [name for name in shared if name not in spare and not name.endswith(".rms")]


def _groups(gathered: Gathered, column: str) -> list[str]:
    specimens = [history.specimen for history in gathered.histories]
    wanted = column.casefold().removeprefix(META)
    if wanted == "specimen":
        # The points of one machine fail together.
        return [specimen.removesuffix(f" / {gathered.meta[specimen].get('point')}") for specimen in specimens]
    metas = [{name.casefold(): value for name, value in gathered.meta[one].items()} for one in specimens]
    if any(wanted not in meta for meta in metas):
        raise ShaftwiseError(
            f"Not every specimen has a value of '{column}'. {suggestion(wanted, [*metas[0], 'specimen'])}"
        )
    return [meta[wanted] for meta in metas]


def _require_failures(lives: Lives, protocol: StudyProtocol) -> None:
    failures = lives.failed_groups
    if failures < MIN_FAILURES:
        raise ShaftwiseError(
            f"Learning a life takes failures of {MIN_FAILURES} or more values of"
            f" {protocol.held_out}, and the data have {failures}. Give 'failed_at' for more, or"
            " forecast with `limit=`."
        )
    if protocol.folds and failures - math.ceil(failures / protocol.folds) < MIN_FAILURES - 1:
        raise ShaftwiseError(
            f"{protocol.folds} folds leave too few of {failures} failures to train on. Use more."
        )
