"""The diagnosis of each input, as `diagnose`, the stream and the monitor share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from shaftwise.analysis.baseline import Baseline
from shaftwise.analysis.pictures import waveforms
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Baselines
from shaftwise.core.caching import cached_recent
from shaftwise.core.errors import ShaftwiseError, calculating
from shaftwise.io import open_recording
from shaftwise.io.entry import Entry, FeatureTable, Stated
from shaftwise.recording import Recording
from shaftwise.results.diagnosis import Diagnosis, Failure
from shaftwise.routes.visits import PointHistory, baseline_notices, like_loads
from shaftwise.rules.assess import assess

# A run without a model starts sooner without all that one needs.
if TYPE_CHECKING:
    from shaftwise.model.model import Model

Result = Diagnosis | Failure
# A recording, and the row that lists its baseline, if one does.
Job = tuple[Entry, Entry | None]


@dataclass(frozen=True)
class Diagnoser:
    """The settings of one run of `diagnose`, which threads and a cluster's workers share."""

    model: "Model | None" = None
    baseline: Recording | Path | None = None
    stated: Stated = field(default_factory=Stated)
    segments: bool = False
    curves: bool = False

    @property
    def table_model(self) -> "Model | None":
        """`features` writes the default recipe's own features, which are those of the fallback if there is one."""
        return self.model and (self.model.fallback or self.model)

    @property
    def by_segments(self) -> bool:
        """Whether only running stretches count, by request or as in the model's training."""
        plan = self.model and self.model.card.plan
        return self.segments or bool(plan and plan.segments)

    @property
    def portable(self) -> bool:
        """Whether it holds no samples and none of the user's code, and so may be sent to another process."""
        return not isinstance(self.baseline, Recording) and not (self.model and self.model.functions)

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
            from shaftwise.model.answering import with_answer

            result = with_answer(result, self.model, analysis, segments)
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
        if (model := self.table_model) is None:
            text = f"{table.name} is a feature table, which only a model can diagnose. Pass `model=`."
            return iter([Failure(table.name, None, text)])
        from shaftwise.model.answering import of_rows

        return of_rows(model, table)
