"""The program `shaftwise`."""

import gc
import threading

# Libraries live to the end, and searching them for garbage while they are imported takes a fifth of a short run.
START_SECONDS = 2.0


def run() -> None:
    """Run the command line as the whole of this process."""
    gc.disable()
    started = threading.Timer(START_SECONDS, gc.enable)
    started.daemon = True
    started.start()
    from shaftwise.cli import main

    try:
        main()
    finally:
        # Nor need they be searched at the exit.
        gc.freeze()


if __name__ == "__main__":
    run()
