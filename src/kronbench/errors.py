"""The one kind of error that is shown without a traceback, and the advice for a misspelt name."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_CHOICES = 50  # a longer list would bury the message


class UserError(ValueError):
    """A mistake that the user can mend. The message names the file or key, the cause and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the choices."""
    known = {choice.lower(): choice for choice in sorted(choices) if not choice.startswith("_")}
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{known[close[0]]}'?"
    if 0 < len(known) <= MOST_CHOICES:
        return f"Choose from: {', '.join(known.values())}."
    return "Check its spelling."
