"""The diagnosis of each input, as `diagnose`, the stream and the monitor share it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from shaftwise.analysis.baseline import Baseline
from shaftwise.analysis.pictures import waveforms
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Baselines
from shaftwise.core.caching import cached_recent
from shaftwise.core.errors import NotAssessableError, ShaftwiseError, calculating
from shaftwise.features.extract import Extracted, extract
from shaftwise.features.needs import unmet
from shaftwise.features.stored_tables import features_for
from shaftwise.io import open_recording
from shaftwise.io.entry import Entry, FeatureTable, Stated
from shaftwise.model.model import DRIVERS, Model
from shaftwise.model.verdict import with_model, without_model
from shaftwise.recording import Recording
from shaftwise.recording.quality import STEADY_QUANTITIES
from shaftwise.results.diagnosis import Diagnosis, Failure
from shaftwise.results.prediction import Prediction
from shaftwise.routes.visits import PointHistory, baseline_notices, like_loads
from shaftwise.rules.assess import assess

Result = Diagnosis | Failure
# A recording, and the row that lists its baseline, if one does.
Job = tuple[Entry, Entry | None]


@dataclass(frozen=True)
class Diagnoser:
    """The settings of one run of `diagnose`, which threads and a cluster's workers share."""

    model: Model | None = None
    baseline: Recording | Path | None = None
    stated: Stated = field(default_factory=Stated)
    segments: bool = False
    curves: bool = False

    @property
    def table_model(self) -> Model | None:
        """`features` writes the default recipe's own features, which are those of the fallback if there is one."""
        return self.model and (self.model.fallback or self.model)

    @property
    def by_segments(self) -> bool:
        """Whether only running stretches count, by request or as in the model's training."""
        plan = self.model and self.model.card.plan
        return self.segments or bool(plan and plan.segments)

    @cached_recent
    def _prepared(self, source: Recording | Path, like: Stated) -> Baseline:
        """The baseline, which is opened and analysed once."""
        return Baseline(open_recording(source, like), self.by_segments)

    def of_visits(self, visits: Sequence[Job]) -> list[Result]:
        """The results for the visits of one point, in time order. Most inputs are a single visit."""
        history = PointHistory([entry for entry, _ in visits])
        return [self._of_entry(entry, baseline_row, history) for entry, baseline_row in visits]

    def _of_entry(self, entry: Entry, baseline_row: Entry | None, history: PointHistory) -> Result:
        try:
            analysis = Analysis(entry.open())
            baselines = self.given_baseline(entry, baseline_row) or history.baselines(entry)
            with calculating(entry.file):
                result = self.of_analysis(analysis, baselines)
        except ShaftwiseError as error:
            return Failure(
                entry.file, entry.row, str(error), entry.asset, entry.point, entry.direction, entry.time
            )
        # A manifest's points take their commonest spelling. A channel may name a point of its own.
        typed = entry.stated.sensor.point if entry.stated and entry.stated.sensor else None
        findings, signs = (
            tuple(replace(each, point=entry.point) if each.point in (None, typed) else each for each in said)
            for said in (result.findings, result.suspected)
        )
        origin = {
            key: getattr(entry, key) for key in ("file", "row", "asset", "point", "direction", "time", "load")
        }
        result = replace(result, findings=findings, suspected=signs, **origin)
        result = replace(result, notices=result.notices + baseline_notices(baselines, result))
        if baselines and not baselines.vouched:
            result = replace(result, baseline_rows=history.baseline_rows(entry))
        return history.add(result, Baseline(analysis.recording, self.by_segments, analysis))

    def given_baseline(self, entry: Entry, row: Entry | None) -> Baselines | None:
        """The baseline that the user gave. A `row` that lists it as a recording tells its speed and load."""
        if not (source := self.baseline or entry.baseline):
            return None
        like = replace(entry.stated or self.stated, rpm=(row.stated or self.stated).rpm if row else None)
        return Baselines([self._prepared(source, like)], like_loads(entry.load, row.load if row else None))

    def of_analysis(self, analysis: Analysis, baseline: Baselines | None = None) -> Diagnosis:
        """What the rules, and the model if there is one, say of a recording."""
        recording, segments = analysis.recording, self.by_segments
        if self.model and not self.model.card.plan:
            raise ShaftwiseError(
                f"{recording.name} is a recording, and the model was trained on a feature table. Pass a table"
                " with its columns."
            )
        blank = Diagnosis(recording.name, None, "not_assessable", notices=recording.notices)
        result = assess(analysis, baseline, segments=segments, curves=self.curves).diagnosis(blank)
        if self.model:
            result = _with_a_model(result, self.model, analysis, segments)
        named = [
            each
            for finding in result.findings + result.suspected
            for each in recording.channels
            if each.name == finding.channel
        ]
        shown = (*named, *recording.channels)[0]
        return replace(result, curves=(*result.curves, *waveforms(shown))) if self.curves else result

    def of_table(self, table: FeatureTable) -> Iterator[Result]:
        """The model's result for each row of a feature table."""
        try:
            if (model := self.table_model) is None:
                raise ShaftwiseError(
                    f"{table.name} is a feature table, which only a model can diagnose. Pass `model=`."
                )
            features = features_for(table, model.card.columns, model.card.plan)
        except ShaftwiseError as error:
            yield Failure(table.name, None, str(error))
            return
        for row in range(len(table)):
            blank = Diagnosis(table.name, row + 1, "not_assessable", notices=table.notices)
            try:
                yield with_model(blank, model, model.predict(features.iloc[row : row + 1]))
            except NotAssessableError as error:
                yield without_model(blank, error.reason)


def _with_a_model(physics: Diagnosis, model: Model, analysis: Analysis, segments: bool) -> Diagnosis:
    """The model's answer or, where the recording lacks what that needs, its fallback's."""
    try:
        used, extracted = model, _extracted(model, analysis, segments)
        answer, notices = model.predict(extracted.features), extracted.notices
    except NotAssessableError as error:
        if model.fallback is None:
            return without_model(physics, error.reason)
        try:
            used, extracted = model.fallback, _extracted(model.fallback, analysis, segments)
            answer = _doubted(used.predict(extracted.features), model, analysis, segments)
        except NotAssessableError as second:
            return without_model(physics, second.reason)
        except ShaftwiseError:
            # The channels suit the first model and not its fallback, so the first one's reason is the true one.
            return without_model(physics, error.reason)
        notices = (*extracted.notices, f"The model fell back on general features. {error}")
    read = {channel.name for channel in extracted.channels}
    unread = [
        each.name
        for each in analysis.recording.channels
        if each.name not in read and each.quantity not in STEADY_QUANTITIES
    ]
    return with_model(replace(physics, notices=physics.notices + notices), used, answer, unread)


def _extracted(model: Model, analysis: Analysis, segments: bool, **changes: object) -> Extracted:
    assert model.card.plan
    plan = model.card.plan.model_copy(update={"segments": segments, **changes})
    return extract(analysis, plan, model.functions)


def _doubted(answer: Prediction, model: Model, analysis: Analysis, segments: bool) -> Prediction:
    """A fallback's answer, as unfamiliar if those of the model's own features that can be had show another fault."""
    assert model.card.plan
    choices = tuple(
        each for each in model.card.plan.features if not unmet(each.build().needs, analysis.recording)
    )
    if choices and model.familiarity.ceilings and answer.prediction:
        with suppress(NotAssessableError):
            features = _extracted(model, analysis, segments, features=choices).features
            if unexplained := model.familiarity.unexplained(features, answer.prediction):
                return replace(answer, unfamiliar=True, drivers=unexplained[:DRIVERS])
    return answer
