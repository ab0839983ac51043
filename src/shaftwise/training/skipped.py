"""What a comparison left out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Skipped:
    """A recipe that does not suit the data or, if `estimator` is given, an estimator that failed."""

    recipe: str
    estimator: str | None
    reason: str

    def __str__(self) -> str:
        if self.estimator:
            return f"{self.recipe}, {self.estimator} failed: {self.reason}"
        return f"{self.recipe} was skipped: {self.reason}"
