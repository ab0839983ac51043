"""Searching an estimator's settings. The caller's loss comes from inner folds that keep the groups whole."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, model_validator
from sklearn.model_selection import ParameterGrid

from shaftwise.core.schema import Schema
from shaftwise.learning.splits import INNER_FOLDS

Settings = dict[str, Any]
Choices = Annotated[list[Any], Field(min_length=1)]


class Span(Schema):
    """A range of a setting to search, on a logarithmic scale if `log`. It has whole numbers if both ends are."""

    low: int | float
    high: int | float
    log: bool = False


class Tuning(Schema):
    """`grid` tries every combination. `search` lets Optuna try `trials` of them."""

    grid: dict[str, Choices] = Field(default_factory=dict)
    search: dict[str, Span | Choices] = Field(default_factory=dict)
    trials: PositiveInt = 12
    tuning_folds: Annotated[int, Field(ge=2)] = INNER_FOLDS

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.grid and self.search:
            raise ValueError("give grid or search, not both.")
        return self

    @property
    def example(self) -> Settings:
        """One value of each setting that is tuned."""
        spaces = self.search | self.grid
        return {key: space.low if isinstance(space, Span) else space[0] for key, space in spaces.items()}

    def only(self, keys: set[str]) -> Self:
        """The tuning of just the settings that `keys` names."""
        grid = {key: space for key, space in self.grid.items() if key in keys}
        search = {key: space for key, space in self.search.items() if key in keys}
        return self.model_copy(update={"grid": grid, "search": search})

    def best(self, loss: Callable[[Settings], float], seed: int) -> Settings:
        """Of the settings that are tried, those with the least `loss`. Empty if nothing is tuned."""
        if self.grid:
            return min(ParameterGrid(self.grid), key=loss)
        if not self.search:
            return {}
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=max(2, self.trials // 2))
        study = optuna.create_study(sampler=sampler)
        for _ in range(self.trials):
            trial = study.ask()
            settings = {key: _suggested(trial, key, space) for key, space in self.search.items()}
            study.tell(trial, loss(settings))
        return study.best_params


def _suggested(trial: Any, key: str, space: Span | list[Any]) -> Any:
    if not isinstance(space, Span):
        return trial.suggest_categorical(key, space)
    whole = isinstance(space.low, int) and isinstance(space.high, int)
    return (trial.suggest_int if whole else trial.suggest_float)(key, space.low, space.high, log=space.log)
