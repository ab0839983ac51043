"""What `diagnose` and `forecast` say of one asset's recordings."""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from shaftwise.analysis.baseline import Baseline
from shaftwise.analysis.recording import Analysis
from shaftwise.analysis.reference import Baselines
from shaftwise.core.errors import NotAssessableError, ShaftwiseError, suggestion
from shaftwise.io import Stated, open_recording
from shaftwise.io.conditions import check_healthy, healthy_labels
from shaftwise.io.options import Options, settle, wants_segments
from shaftwise.model.life import LifeModel
from shaftwise.model.model import Model
from shaftwise.monitor.plant import Asset, in_plant_terms
from shaftwise.prognosis.forecast import Forecaster, Settings
from shaftwise.prognosis.history import History
from shaftwise.prognosis.model_reading import model_reading, reads_recordings
from shaftwise.prognosis.normal import Normals
from shaftwise.prognosis.reading import RECORDED_INDICATORS, Reading
from shaftwise.prognosis.results import Forecast
from shaftwise.prognosis.roles import Role, checked_roles, named_role
from shaftwise.recording import Recording
from shaftwise.results.diagnosis import Diagnosis
from shaftwise.workflows.diagnoser import Diagnoser

# About one for each two pixels of the page's plot.
TREND_POINTS = 125


@dataclass(frozen=True, eq=False)
class Analyst:
    """Diagnoses one asset's recordings and forecasts its life, with the options, baseline and models that it names."""

    asset: Asset
    stated: Stated
    diagnoser: Diagnoser
    baseline: Baselines | None
    life_model: Model | LifeModel | None
    roles: Mapping[str, Role]
    normals: Normals = field(default_factory=Normals)

    @classmethod
    def of(cls, asset: Asset, load: Callable[[Path], Model | LifeModel]) -> Self:
        """Opens all that the asset names, so that a mistake stops the start and not each recording."""
        options = cast(Options, asset.model_dump(include=set(Options.__optional_keys__)))
        try:
            stated, _ = settle(options)
            _check_indicator(asset)
            roles = checked_roles(asset.roles)
            model = load(asset.model) if asset.model else None
            if isinstance(model, LifeModel):
                raise ShaftwiseError(f"{asset.model} predicts a life. Give it as life_model.")
            if model and not reads_recordings(model):
                raise ShaftwiseError(f"{asset.model} was trained on a table. Train on recordings.")
            if model and (healthy := healthy_labels(asset.healthy)):
                check_healthy(healthy, model.labels, str(asset.model))
                model = model.with_healthy(healthy)
            life_model = load(asset.life_model) if asset.life_model else None
            if isinstance(life_model, Model) and not life_model.severity:
                raise ShaftwiseError(f"{asset.life_model} predicts no life or severity. Give it as model.")
            if life_model and not reads_recordings(life_model):
                raise ShaftwiseError(f"{asset.life_model} was trained on a table. Train on recordings.")
            # A baseline is read as its recordings are, but ran at a speed of its own.
            like, _ = settle(options | {"rpm": None, "machine": stated.machine})
            diagnoser = Diagnoser(model, segments=wants_segments(options))
            baseline = None
            if asset.baseline:
                baseline = Baselines([Baseline(open_recording(asset.baseline, like), diagnoser.by_segments)])
            return cls(asset, stated, diagnoser, baseline, life_model, roles)
        except ShaftwiseError as error:
            raise ShaftwiseError(f"Asset '{asset.name}': {in_plant_terms(str(error))}") from None

    def examine(self, recording: Recording) -> tuple[Diagnosis, Reading]:
        """The diagnosis of a recording, and what the history keeps of it, from one analysis."""
        analysis, segments = Analysis(recording), self.diagnoser.by_segments
        diagnosis = self.diagnoser.of_analysis(analysis, self.baseline)
        try:
            return diagnosis, model_reading(analysis, self.life_model, segments=segments, diagnosis=diagnosis)
        except NotAssessableError as error:
            return diagnosis, Reading(unusable=str(error))

    def look_ahead(self, history: History) -> tuple[Forecast, dict[str, Any] | None]:
        """The forecast at the last time, and the course of its indicator."""
        asset, model = self.asset, self.life_model if isinstance(self.life_model, LifeModel) else None
        try:
            forecaster = Forecaster(
                history,
                Settings(asset.indicator, asset.limit, asset.horizon, model, roles=self.roles),
                self.normals,
            )
            found = forecaster.at(len(history) - 1)
            return replace(found, reason=in_plant_terms(found.reason)), _trend(forecaster)
        except ShaftwiseError as error:
            when = history.moment(history.times[-1])
            return Forecast(
                asset.name, when, "not_assessable", in_plant_terms(str(error)), action="remeasure"
            ), None


def _check_indicator(asset: Asset) -> None:
    """A recording's indicators are known beforehand. A plain reading names its own, so only a near miss is refused."""
    name = (asset.indicator or "rms").casefold()
    if name in RECORDED_INDICATORS or name.endswith(".rms") or name in map(str.casefold, asset.roles):
        return
    records = asset.folder or any(
        getattr(asset, key) for key in ("machine", "baseline", "model", "sample_rate", "channels", "unit")
    )
    if records or (not named_role(name) and difflib.get_close_matches(name, RECORDED_INDICATORS)):
        remedy = "" if records else " If the sensor sends it, give it a role under roles."
        raise ShaftwiseError(
            f"a recording has no indicator '{asset.indicator}'. {suggestion(name, RECORDED_INDICATORS)}{remedy}"
        )


def _trend(forecaster: Forecaster) -> dict[str, Any] | None:
    followed = forecaster.watch.followed
    if not (name := forecaster.indicator or next(iter(followed.names), None)):
        return None
    values = forecaster.history.indicators[name].to_numpy()
    if not len(known := np.flatnonzero(np.isfinite(values) & (followed.stopped | ~followed.left_out))):
        return None
    rows = known[np.unique(np.linspace(0, len(known) - 1, TREND_POINTS).round().astype(int))]
    return {
        "indicator": name,
        "limit": forecaster.limit,
        "times": forecaster.history.times[rows].tolist(),
        "values": values[rows].tolist(),
    }
