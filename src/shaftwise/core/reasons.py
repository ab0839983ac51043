"""Why something was not done, or is in doubt, as data. Each interface words the remedy in its own terms."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Self

# A message names an option as Python takes it, in backticks: `rpm=` or `segments='auto'`.
OPTION = re.compile(r"`(?P<name>[a-z_]+)=(?:'(?P<value>[^`]*)')?`")


class Reason(str):
    """A code for programs, the facts behind it, and the sentence that is made from them, which is its value as text.

    Parameters
    ----------
    code
        Names the kind of reason. Test this, and never the sentence.
    template
        The sentence, with the facts as the fields of `str.format`.
    facts
        Numbers and names. A number's name ends in its unit.

    Examples
    --------
    >>> reason = Reason("too_short", "Record for {needed_seconds:g} s.", needed_seconds=2.0)
    >>> reason.code, reason.facts, str(reason)
    ('too_short', {'needed_seconds': 2.0}, 'Record for 2 s.')
    """

    code: str
    facts: Mapping[str, Any]

    def __new__(cls, code: str, template: str, /, **facts: Any) -> Self:
        reason = super().__new__(cls, template.format(**facts))
        reason.code, reason.facts = code, facts
        return reason

    def adding(self, **facts: Any) -> Self:
        """The same sentence with more facts."""
        reason = str.__new__(type(self), self)
        reason.code, reason.facts = self.code, {**self.facts, **facts}
        return reason

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[type[Self], str], dict[str, Any]]:
        # Copies, and a cluster's results, take the finished sentence.
        return str.__new__, (type(self), str(self)), vars(self)
