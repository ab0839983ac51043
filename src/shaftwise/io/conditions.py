"""What a label says of a part: that it is healthy, that it has a fault, or nothing that can be told from the label."""

import re
from collections.abc import Collection, Iterable

from shaftwise.core.errors import ShaftwiseError, suggestion
from shaftwise.io.names import fold, words

_DAMAGE = r"(?:fault|failure|defect|damage|error|anomaly|anomalies|problem|issue|fehler)s?"
_HEALTHY = re.compile(
    r"healthy|health|normal|ok|okay|good|fine|nominal|baseline|new|intact|sound|pass|passed|none|undamaged|"
    rf"(?:no|non|not|without|zero)(?:{_DAMAGE}|faulty|defective|damaged)(?:found|detected)?|{_DAMAGE}(?:free|less|frei)|"
    r"gut|gesund|io|inordnung|sain|bon|sano|saludable|bueno|saudável|正常"
)
# These add nothing to "healthy", and nor does the number of a run.
_FILLER = re.compile(
    r"(bearing|motor|gear|gearbox|rotor|machine|part|condition|state|operation|data|signal)s?"
)
_CODE = re.compile(
    r"((class|label|category|type|state|condition|c)[ _-]?)?[+-]?\d+([.,]\d+)?|[a-z]|true|false|yes|no"
)


def _spelling(label: str) -> str:
    """A spreadsheet may write the label 0 as 0.0."""
    return re.sub(r"^([+-]?\d+)\.0+$", r"\1", fold(label))


def is_healthy(label: str, stated: Collection[str] = ()) -> bool:
    """Whether the label is one of the usual words for a sound part, or one of those that the user `stated`.

    >>> [is_healthy(label) for label in ("OK", "No Failure", "Normal_0", "not OK", "abnormal", "0")]
    [True, True, True, False, False, False]
    """
    said = "".join(word for word in words(re.sub(r"\d", " ", label)) if not _FILLER.fullmatch(word))
    return bool(_HEALTHY.fullmatch(said)) or _spelling(label) in map(_spelling, stated)


def is_code(label: str) -> bool:
    """Whether the label is a bare number, a letter or the like, which may stand for a sound part as for a fault."""
    return bool(_CODE.fullmatch(fold(label)))


def condition(label: str, healthy: Collection[str] = ()) -> str:
    """Equal for all spellings of one condition, such as `Normal` and `healthy`, or `a+b` and `B+A`."""
    if is_healthy(label, healthy):
        return "healthy"
    return "+".join(sorted(part.strip() for part in label.casefold().split("+")))


def healthy_labels(typed: object) -> tuple[str, ...]:
    """The labels of the option `healthy`, which from Python may be one or several, and numbers."""
    given = typed if isinstance(typed, Iterable) and not isinstance(typed, str) else [typed]
    return tuple(str(label).strip() for label in given if label is not None)


def check_healthy(stated: Collection[str], labels: Collection[str], holder: str) -> None:
    """Refuse a label that is said to be healthy and is not there, which would leave the sound parts as faults."""
    for typed in stated:
        if not any(
            _spelling(label) == _spelling(typed) or (is_healthy(label) and is_healthy(typed))
            for label in labels
        ):
            hint = suggestion(typed, labels) if labels else "It has no labels."
            raise ShaftwiseError(f"{holder} has no label '{typed}' to take for healthy. {hint}")
