"""How a command that serves pages is stopped."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# A wait without an end would not see Ctrl-C on Windows.
WAKE_SECONDS = 1.0


@contextmanager
def stoppable() -> Iterator[threading.Event]:
    """Gives the event that Ctrl-C or a service manager's stop sets."""
    stop = threading.Event()
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        yield stop


def wait(stop: threading.Event) -> None:
    """Return once that event is set."""
    while not stop.wait(WAKE_SECONDS):
        pass
