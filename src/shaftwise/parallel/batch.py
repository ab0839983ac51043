"""Runs one job over many items, in order, on threads or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, delayed

from shaftwise.parallel.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[Iterator[Any], int, str], Iterator[Any]]


@dataclass(frozen=True)
class Batch:
    """`jobs` is the number of threads, or None for one a core. `progress` wraps the stream of results.

    On a `cluster`, a job runs in another process, and so must give all that it does as its result.
    """

    jobs: int | None = None
    progress: Progress | None = None
    cluster: Cluster | None = None

    def map(
        self,
        job: Callable[[T], R],
        items: Sequence[T],
        description: str,
        lost: Callable[[T, str], R] | None = None,
    ) -> Iterator[R]:
        """`lost` gives the result of an item that a cluster could not run, from the reason."""
        results = (
            self.cluster.map(job, items, lost) if self.cluster and items else self._on_threads(job, items)
        )
        return self.progress(results, len(items), description) if self.progress else results

    def _on_threads(self, job: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        threads = 1 if len(items) < 2 else min(self.jobs or -1, len(items))
        return Parallel(threads, backend="threading", return_as="generator")(
            delayed(job)(item) for item in items
        )
