"""What keeps the monitor itself from working. It is held in memory, since the disk may be the trouble."""

import logging

log = logging.getLogger("shaftwise.monitor")


class Troubles:
    """Each part has at most one, which is logged when it begins and when it ends."""

    def __init__(self) -> None:
        self._standing: dict[str, str] = {}

    def report(self, part: str, message: str) -> None:
        """Note what is wrong with a `part` of the monitor, and log it unless that message stands already."""
        if self._standing.get(part) != message:
            self._standing[part] = message
            log.error(message)

    def clear(self, part: str) -> None:
        """Note that the `part` works, and log that if it had a trouble."""
        if self._standing.pop(part, None):
            log.info("%s works again.", part)

    def messages(self) -> list[str]:
        """The messages of the troubles that stand, sorted and without repeats."""
        return sorted(set(self._standing.copy().values()))
