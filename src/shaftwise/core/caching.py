"""Results that an object computes once and then keeps."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from shaftwise.core.errors import NotAssessableError

Method = TypeVar("Method", bound=Callable[..., Any])

RECENT = 4


def cached(method: Method, keep: int = 1000) -> Method:
    """The method, computed once for each object and set of positional arguments. A refusal is kept too.

    `keep` is the most results that an object holds. Unlike `functools.cache` this keeps no object alive, and unlike
    `cached_property` on Python 3.11 it does not make all threads wait for one another.
    """

    @wraps(method)
    def once(self: object, *arguments: object) -> object:
        results = vars(self).setdefault(f"_cached_{method.__name__}", {})
        if (result := results.get(arguments)) is None:
            try:
                result = method(self, *arguments), None
            except NotAssessableError as error:
                result = None, error.reason
            results[arguments] = result
            for oldest in list(results)[:-keep]:
                results.pop(oldest, None)
        if result[1]:
            raise NotAssessableError(result[1])
        return result[0]

    return cast(Method, once)


def cached_recent(method: Method) -> Method:
    """As `cached`, for results so large that only the latest few are kept."""
    return cached(method, RECENT)
