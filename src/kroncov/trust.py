"""How a model says that its answers cannot be trusted on an input."""

import inspect
import warnings
from itertools import takewhile


class TrustWarning(UserWarning):
    """The message gives the cause, and what to use instead."""


def warn(message: str, category: type[Warning] = TrustWarning) -> None:
    """Warn at the caller's own line, however deep in the library the cause was found."""
    modules = (frame.frame.f_globals.get("__name__", "") for frame in inspect.stack(context=0))
    ours = list(takewhile(lambda name: name.startswith("kroncov."), modules))
    warnings.warn(message, category, stacklevel=len(ours) + 1)
