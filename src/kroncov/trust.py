"""What the library has to say of an input or a fit: findings, which are data, and their warnings."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

MOST_NAMED = 6  # entries or channels in a sentence


class TrustWarning(UserWarning):
    """The message gives the cause, and what to do. `args[0]` is the `Finding`."""


class Kind(NamedTuple):
    """A kind of finding. Its sentences may name `{channels}`, `{entries}` and the finding's facts."""

    name: str
    statement: str
    advice: str = ""  # in Python's terms; a command has its own


@dataclass(frozen=True, eq=False)
class Finding:
    """What was found, and where: in `channels` by their labels, or at `places` of X, which hold `values`."""

    kind: Kind
    facts: Mapping[str, Any] = field(default_factory=dict)
    channels: tuple[Any, ...] = ()
    places: Any = ()  # (entries, axes)
    values: Any = ()

    def say(self, sentence: str, locate: Callable[[Any], str] = lambda at: f"X{at.tolist()}") -> str:
        """One of its kind's sentences, or the caller's own, with the blanks filled."""
        first = zip(self.places[:MOST_NAMED], self.values, strict=False)
        entries = _listed([f"{locate(place)} = {value:g}" for place, value in first], len(self.places))
        channels = _listed([repr(name) for name in self.channels[:MOST_NAMED]], len(self.channels))
        return sentence.format(entries=entries, channels=channels, **self.facts)

    def __str__(self) -> str:
        return self.say(f"{self.kind.statement} {self.kind.advice}".strip())


def report(finding: Finding, category: type[Warning] = TrustWarning) -> None:
    """Warn at the caller's own line, however deep in the library the cause was found."""
    modules = (frame.frame.f_globals.get("__name__", "") for frame in inspect.stack(context=0))
    ours = list(takewhile(lambda name: name.startswith("kroncov."), modules))
    warnings.warn(category(finding), stacklevel=len(ours) + 1)


@contextmanager
def collecting() -> Iterator[list[Finding]]:
    """Gives a list that holds, once the block has ended, the findings that it would have warned of."""
    findings: list[Finding] = []
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield findings
    for each in caught or ():
        said = each.message.args[0] if isinstance(each.message, Warning) and each.message.args else None
        if not isinstance(said, Finding):
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
        elif str(said) not in map(str, findings):
            findings.append(said)


def _listed(first: list[str], count: int) -> str:
    return ", ".join(first) + (f" and {count - len(first):,} more" if count > len(first) else "")
