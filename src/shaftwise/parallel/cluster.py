"""Runs jobs on a Dask cluster. Dask runs a job again elsewhere if its worker dies, and waits for ever if all do."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from shaftwise.core.errors import ShaftwiseError, import_extra
from shaftwise.parallel.shared import SharedJob

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60
# A nanny starts a worker again within seconds.
RESTART_SECONDS = 20
LOOK_SECONDS = 1.0
FETCH_SECONDS = 10.0


@dataclass
class Cluster:
    """`loss` says why it can run no more jobs, once that is so."""

    address: str
    loss: str | None = None

    def map(
        self, job: Callable[[T], R], items: Sequence[T], lost: Callable[[T, str], R] | None
    ) -> Iterator[R]:
        """The results in order. `lost` gives that of an item that could not be run, which is else an error."""
        if self.loss:
            raise ShaftwiseError(self.loss)
        distributed = import_extra("distributed", "cluster", "`scheduler=`")
        try:
            client = distributed.Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ShaftwiseError(
                f"No Dask scheduler answers at {self.address} ({error}). Start one with: dask scheduler"
            ) from None
        with client:
            try:
                client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
            except TimeoutError:
                self.loss = f"The cluster at {self.address} has no workers. Start one with: dask worker {self.address}"
                raise ShaftwiseError(self.loss) from None
            # The job may hold a model or a table, which is thus sent once and not with every item.
            shared = client.submit(_Wrapped(SharedJob(job)).unwrap, pure=False)
            futures = {
                client.submit(_Wrapped(item).given_to, shared, pure=False): place
                for place, item in enumerate(items)
            }
            arrivals, done = self._arrivals(distributed, client, futures), dict[int, Any]()
            for place, item in enumerate(items):
                while place not in done and (arrival := next(arrivals, None)):
                    done[arrival[0]] = arrival[1]
                result = done.pop(place, _Undone(self.loss or ""))
                if not isinstance(result, _Undone):
                    yield result
                elif lost:
                    yield lost(item, result.reason)
                else:
                    raise ShaftwiseError(result.reason)

    def _arrivals(self, distributed: Any, client: Any, futures: dict[Any, int]) -> Iterator[tuple[int, Any]]:
        """Each result with its place, fetched as soon as it is ready, since it would die with its worker."""
        ready: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(ready.put)
        alive_at, patience = time.monotonic(), FETCH_SECONDS
        while futures:
            try:
                future = ready.get(timeout=LOOK_SECONDS)
                result = future.result(timeout=patience)
            except distributed.KilledWorker:
                result = _Undone(
                    f"Workers at {self.address} died each time that they ran this. Check their logs."
                )
            except (Empty, TimeoutError, distributed.CancelledError) as error:
                if isinstance(error, TimeoutError):
                    future.add_done_callback(ready.put)
                    patience += FETCH_SECONDS
                with suppress(Exception):  # The scheduler may be gone too, which fails in many ways.
                    if not isinstance(error, distributed.CancelledError) and client.nthreads():
                        alive_at = time.monotonic()
                if (
                    isinstance(error, distributed.CancelledError)
                    or time.monotonic() - alive_at > RESTART_SECONDS
                ):
                    self.loss = (
                        f"The cluster at {self.address} lost its workers before this was done. Check their logs, start"
                        " them again, and repeat the run."
                    )
                    return
                continue
            alive_at = time.monotonic()
            yield futures.pop(future), result


@dataclass(frozen=True)
class _Undone:
    reason: str


@dataclass(frozen=True)
class _Wrapped:
    """Keeps Dask from taking a value apart in search of its own objects."""

    value: Any

    def unwrap(self) -> Any:
        return self.value

    def given_to(self, job: Callable[[Any], R]) -> R:
        return job(self.value)
