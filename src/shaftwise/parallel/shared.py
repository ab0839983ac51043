"""A job that can be sent to other processes."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from shaftwise.core.caching import cached


@dataclass(frozen=True)
class SharedJob:
    """Each process runs a copy of its own. What that opens and keeps could not be sent on to the next one."""

    job: Callable[[Any], Any]

    @cached
    def _own(self) -> Callable[[Any], Any]:
        return deepcopy(self.job)

    def __call__(self, item: Any) -> Any:
        return self._own()(item)

    def __reduce__(self) -> tuple[type["SharedJob"], tuple[Callable[[Any], Any]]]:
        return SharedJob, (self.job,)
