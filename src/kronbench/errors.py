"""The one kind of error that is shown without a traceback, and the words of its advice."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

MOST_CHOICES = 50  # a longer list would bury the message
_AS_FLAGS = ContextVar("as_flags", default=False)


class UserError(ValueError):
    """A mistake that the user can mend. The message names the file or key, the cause and the remedy."""


def option(name: str) -> str:
    """An option as this user types it: `time_axis` in Python or a config, and --time-axis in a command."""
    return f"--{name.replace('_', '-')}" if _AS_FLAGS.get() else f"`{name}`"


def either(name: str, opposite: str) -> str:
    """The two ways to set a switch, whose flag for false is `opposite`."""
    return f"{option(name)} or {option(opposite)}" if _AS_FLAGS.get() else f"{option(name)} to true or false"


@contextmanager
def options_as_flags() -> Iterator[None]:
    token = _AS_FLAGS.set(True)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the choices."""
    known = {choice.lower(): choice for choice in sorted(choices) if not choice.startswith("_")}
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{known[close[0]]}'?"
    if 0 < len(known) <= MOST_CHOICES:
        return f"Choose from: {', '.join(known.values())}."
    return "Check its spelling."
