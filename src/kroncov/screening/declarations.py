"""What is said of a quantity: by the user's settings, and by its name, its unit and its CF attributes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

DEGREES = 360.0
UNBOUNDED = (-np.inf, np.inf)

# These are sought among a name's words, in lower case and parted by spaces.
DIRECTION = re.compile(
    r"\b((wind|wave|swell|current|gust|w|mw) ?dir(ection)?|m?wd|direction|azimuth|heading|windrichtung)\b"
    r"|^dir\b|bearing$"
)
NO_DIRECTION = re.compile(r"\b(std|sd|stdev|sigma|deviation|spread|speed|qc|flag)\b")
NEVER_NEGATIVE = re.compile(
    r"\b(rain\w*|precip\w*|prcp|snow\w*|pm|chl\w*|concentration|humidity|rh|speed|counts?|discharge|irradiance)\b"
)
TEMPERATURE = re.compile(r"\b(temp\w*|t(air|soil|min|max|avg|mean)|sst|dew ?point|anomaly)\b")
STATE = re.compile(r"\b(state|status|mode|class|category|type)\b")
# These match a whole unit.
ANGLE = re.compile(r"[°º]|deg(rees?)?([ _]?(t|true|from (true )?north))?")
RADIAN = re.compile(r"rad(ians?)?")
CELSIUS = re.compile(r"(°|deg(rees?)?)[ _]?[cf]|celsius")
AMOUNT = re.compile(r"mm(/\w+| \w+-1)?|%|pp[mb]|[µμumn]?g[/ ](m\^?-?[3³]|l)")


@dataclass(frozen=True)
class Declared:
    """`bounds` and `turn` are None where the readings are to decide. A `turn` of 0 denies an angle."""

    words: str = ""
    unit: str = ""
    classes: tuple[float, ...] = ()
    valid_range: tuple[float, float] = UNBOUNDED
    bounds: tuple[float, float] | None = None
    turn: float | None = None

    @classmethod
    def by(cls, attrs: Mapping[str, Any], name: Any = None) -> Self:
        """A unit may also stand in brackets at the end of the name."""
        name, unit = "" if name is None else str(name), str(attrs.get("units", ""))
        if not unit and (bracketed := re.search(r"[(\[](.*)[)\]]$", name)):
            unit = bracketed[1]
        names = " ".join([name, *(str(attrs.get(key, "")) for key in ("name", "standard_name", "long_name"))])
        words = " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", names).lower()))
        flags = attrs.get("flag_values", ())
        classes = np.ravel([*map(int, re.findall(r"-?\d+", flags))] if isinstance(flags, str) else flags)
        valid = attrs.get("valid_range", (attrs.get("valid_min"), attrs.get("valid_max")))
        return cls(
            words,
            unit.strip("()[] ").lower(),
            tuple(np.unique(classes).astype(float).tolist()) if classes.dtype.kind in "iuf" else (),
            _ends(valid) if _is_pair(valid) else UNBOUNDED,
            turn=float(attrs["modulo"]) if isinstance(attrs.get("modulo"), Real) else None,
        )

    def named(self, name: Any) -> Self:
        """For one line of a stack, whose name may say more."""
        own = self.by({}, name)
        return replace(self, words=f"{own.words} {self.words}".strip(), unit=own.unit or self.unit)

    @property
    def is_direction(self) -> bool:
        """By its name, and a unit that does not gainsay it."""
        return self._names_direction and self.may_be_angle and (self.has_angular_unit or not self.unit)

    @property
    def _names_direction(self) -> bool:
        return bool(DIRECTION.search(self.words) and not NO_DIRECTION.search(self.words))

    @property
    def has_angular_unit(self) -> bool:
        return bool(ANGLE.fullmatch(self.unit) or RADIAN.fullmatch(self.unit)) and not self.is_signed

    @property
    def may_be_angle(self) -> bool:
        return (self.has_angular_unit or self._names_direction or not self.unit) and not self.is_signed

    @property
    def is_signed(self) -> bool:
        """Whether zero is nothing special to it, as to a temperature."""
        return bool(TEMPERATURE.search(self.words) or CELSIUS.fullmatch(self.unit))

    @property
    def is_amount(self) -> bool:
        return bool(NEVER_NEGATIVE.search(self.words) or AMOUNT.fullmatch(self.unit)) and not self.is_signed

    @property
    def is_state(self) -> bool:
        return bool(STATE.search(self.words))

    def with_bounds(self, bounds: Any) -> Self:
        """By a user's setting: "auto", None for no bounds, or (low, high) with None for no bound."""
        if isinstance(bounds, str) and bounds == "auto":
            return self
        if not (bounds is None or _is_pair(bounds)):
            raise ValueError(f'bounds must be "auto", or (low, high) with low below high, not {bounds!r}.')
        return replace(self, bounds=UNBOUNDED if bounds is None else _ends(bounds))


def with_settings(
    channels: Sequence[Declared], names: Sequence[Any] | None, bounds: Any, circular: Any
) -> list[Declared]:
    """The channels of a table, with `bounds` and `circular` as KroneckerSeries takes them."""
    declared = list(channels)
    for channel, pair in _given_bounds(bounds, names, len(declared)).items():
        declared[channel] = declared[channel].with_bounds(pair)
    for channel, turn in _given_turns(circular, names, len(declared)).items():
        declared[channel] = replace(declared[channel], turn=float(turn))
    return declared


def _given_bounds(bounds: Any, names: Sequence[Any] | None, count: int) -> dict[int, Any]:
    if isinstance(bounds, Mapping):
        return {_position(key, names, count, "bounds"): pair for key, pair in bounds.items()}
    if bounds is None or (isinstance(bounds, str) and bounds == "auto"):
        return dict.fromkeys(range(count), bounds)
    if (
        not isinstance(bounds, Collection)
        or len(bounds) != 2
        or any(np.shape(side) not in ((), (count,)) for side in bounds)
    ):
        raise ValueError(
            f"bounds must be 'auto', None, (low, high) with a number or {count} numbers on each side,"
            f" or a dict of such pairs by channel, not {bounds!r}."
        )
    if all(not _is_labelled(side) and _is_pair(side) for side in bounds):
        raise ValueError(
            f"With two channels, bounds={bounds!r} could be (lows, highs) or a pair for each channel."
            " Give a dict of (low, high) by channel."
        )
    return dict(enumerate(zip(*(_by_channel(side, names, count) for side in bounds), strict=True)))


def _given_turns(circular: Any, names: Sequence[Any] | None, count: int) -> dict[int, float]:
    if circular is None or circular is False:
        return dict.fromkeys(range(count) if circular is False else (), 0.0)
    if not isinstance(circular, Mapping):
        circular = dict.fromkeys([circular] if isinstance(circular, str | Integral) else circular, DEGREES)
    for key, turn in circular.items():
        if not (turn is False or (isinstance(turn, Real) and 0 < float(turn) < np.inf)):
            raise ValueError(
                f"The full turn of the circular channel {key!r} must be positive, or False, not {turn!r}."
            )
    return {_position(key, names, count, "circular"): turn for key, turn in circular.items()}


def _is_labelled(side: Any) -> bool:
    """Whether it is a Series or a DataArray with a value for each channel."""
    return np.ndim(side) == 1 and (hasattr(side, "items") or bool(getattr(side, "indexes", None)))


def _by_channel(side: Any, names: Sequence[Any] | None, count: int) -> Any:
    """One side of the bounds in the channels' order, by its labels if it has any."""
    if not _is_labelled(side):
        return np.broadcast_to(side, count)
    labelled = side if hasattr(side, "items") else side.to_series()
    placed = {_position(key, names, count, "bounds"): value for key, value in labelled.items()}
    if len(placed) < count:
        raise ValueError("bounds names a channel twice. Give each side one number for each channel.")
    return [placed[channel] for channel in range(count)]


def _is_pair(pair: Any) -> bool:
    if np.shape(pair) != (2,) or not all(side is None or isinstance(side, Real) for side in pair):
        return False
    low, high = _ends(pair)
    return low < high


def _ends(pair: Any) -> tuple[float, float]:
    low, high = pair
    return -np.inf if low is None else float(low), np.inf if high is None else float(high)


def _position(key: Any, names: Sequence[Any] | None, count: int, argument: str) -> int:
    """A channel by its label, or failing that, by its position."""
    if names is not None and key in names:
        return list(names).index(key)
    if isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < count:
        return int(key)
    known = f"positions 0 to {count - 1}" if names is None else ", ".join(map(repr, names[:20]))
    raise ValueError(f"{argument} names the channel {key!r}, which the table lacks. It has {known}.")
