"""From the times on a wall clock to instants, across zones and changes of clock, and back for new rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from kronbench.formats.tables.sheet import Cells
from kronbench.formats.tables.stamps import MOST_ZONES
from kroncov.screening.clock import DAY, SLACK, since_first, usual_step

ANY_DAY = np.datetime64("1970-01-01", "us")  # for clocks without a date
HOUR, SECOND = np.timedelta64(3600_000_000, "us"), np.timedelta64(1, "s")
# One zone for each common rule of summer time, with its hours ahead of UTC in winter.
RULES = {"Europe/Berlin": 1, "Europe/London": 0, "Europe/Helsinki": 2, "America/New_York": -5}
RULES |= {"Australia/Sydney": 10, "Pacific/Auckland": 12, "America/Santiago": -4, "Asia/Jerusalem": 2}
RARE = 0.01  # if more of the intervals skip an hour, one at the hour that spring skips may be chance


@dataclass(frozen=True)
class Times:
    wall: np.ndarray  # dates or numbers, as the table has them
    spell: Callable[[Any, int], Cells]  # the time columns' text at a wall time, in the style of a row
    ahead: np.ndarray | None = None  # of the series' own time, in each row
    summer: np.ndarray | None = None  # the rows in summer time, where the clock changes
    is_utc: bool = False  # whether the series' time is, since the table gives its offsets
    notes: tuple[str, ...] = ()

    @cached_property
    def values(self) -> np.ndarray:
        return self.wall if self.ahead is None else self.wall - self.ahead

    def in_zones(self, codes: np.ndarray, zones: Sequence[str]) -> Self:
        """With each row's offset, such as +01:00, or the name of its zone, such as CEST."""
        offsets = [re.search(r"([-+])(\d\d):?(\d\d)?", zone) for zone in zones]
        names = sorted({zone.strip() for zone in zones} - {""}, key=_summery)
        if any(offsets) and len(names) <= MOST_ZONES:
            minutes = [int(f"{o[1]}1") * (60 * int(o[2]) + int(o[3] or 0)) if o else 0 for o in offsets]
            ahead = (np.array(minutes) * HOUR // 60)[codes]
            summer = ahead > ahead.min() if np.ptp(ahead) == HOUR else None
            return replace(self, ahead=ahead, summer=summer, is_utc=True)
        if len(names) != 2:
            return self
        summer = np.array([zone.strip() == names[1] for zone in zones])[codes]
        return replace(self, ahead=summer * HOUR, summer=summer, notes=(f"Times are counted in {names[0]}.",))

    def across_changes(self, stations: np.ndarray) -> Self:
        """Steps of an hour or less keep their length when the clock changes. Longer ones may follow it."""
        if self.wall.dtype.kind != "M" or (self.ahead is not None and self.summer is None):
            return self
        if self.ahead is None and not np.ptp(np.diff(self.wall)):
            return self
        order = np.argsort(stations, kind="stable")
        moves = np.where(np.diff(stations[order]), np.nan, np.diff(since_first(self.wall)[order]))
        if np.nansum(np.sign(moves)) < 0:
            order, moves = order[::-1], -moves[::-1]
        step, hour = usual_step(moves), HOUR / SECOND
        if step > (1 + SLACK) * hour:
            local, true = (len(np.unique(each - each.astype("M8[D]"))) for each in (self.wall, self.values))
            return replace(self, ahead=None, is_utc=False, notes=()) if local < true else self
        skips = np.abs((moves - hour) / step - 1) <= SLACK
        is_telling = ((moves <= 0) & (moves >= -hour)) | (skips & (skips.sum() <= max(RARE * len(moves), 1)))
        if self.ahead is not None or not is_telling.any():
            return self
        wall, at = pd.Series(self.wall[order]), np.flatnonzero(is_telling)
        is_first = ~(wall <= wall.groupby(stations[order]).cummax().groupby(stations[order]).shift())
        for rule, winter in RULES.items():
            zoned = wall.dt.tz_localize(rule, ambiguous=is_first.to_numpy(), nonexistent="NaT")
            ahead = (wall - zoned.dt.tz_convert(None)).to_numpy() - winter * HOUR
            mended = moves[at] - (ahead[at + 1] - ahead[at]) / SECOND
            is_mended = (mended > 0) & (np.abs(mended - step) < np.abs(moves[at] - step))
            if is_mended.any() and not zoned.hasnans:
                ahead = ahead[np.argsort(order)]
                note = f"The clock changes as in {rule}. Times are counted in winter time."
                return replace(self, ahead=ahead, summer=ahead >= HOUR, notes=(note,))
        return self

    def spelled(self, times: np.ndarray, like: np.ndarray) -> tuple[np.ndarray, list[Cells]]:
        """The wall times of new rows, and their text. Each is modelled on an old row, of its own season."""
        ahead = np.zeros(len(self.wall), int) if self.ahead is None else self.ahead
        if (summer := self.summer) is not None:
            rules = (rule for rule in RULES if (_is_summer(rule, self.wall - summer * HOUR) == summer).all())
            if rule := next(rules, None):
                season = _is_summer(rule, times + ahead[like] - summer[like] * HOUR)
                of_season = np.where(season, summer.argmax(), summer.argmin())
                like = np.where(season == summer[like], like, of_season)
        wall = times + ahead[like]
        return wall, [self.spell(time, row) for time, row in zip(pd.Index(wall), like.tolist(), strict=True)]


def _summery(name: str) -> tuple[bool, int, bool]:
    """Greater for EDT than for EST, for CEST than for CET, and for BST than for GMT."""
    return name[-2:-1] == "D", len(name), name[-2:-1] == "S"


def _is_summer(rule: str, winter_times: np.ndarray) -> np.ndarray:
    utc = pd.DatetimeIndex(winter_times - RULES[rule] * HOUR, tz="UTC")
    return np.asarray(utc.tz_convert(rule).tz_localize(None) > winter_times)


def in_one_year(dates: np.ndarray) -> np.ndarray:
    """A typical year takes each month from a year of its own. Other dates stay as they are."""
    months = dates.astype("M8[M]")
    blocks = months[np.r_[True, months[1:] != months[:-1]]].astype(int)
    if not np.array_equal(blocks % 12, range(12)) or len(set(np.sign(np.diff(blocks // 12))) - {0}) < 2:
        return dates
    has_leap_day = ((months.astype(int) % 12 == 1) & (dates - months >= np.timedelta64(28, "D"))).any()
    january = np.datetime64("2000-01" if has_leap_day else "2001-01")
    return january + months.astype(int) % 12 + (dates - months)


def spans(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("m8[us]")


def past_midnight(seconds: np.ndarray) -> np.ndarray:
    """A clock that jumps by over half a day, against the way that it mostly runs, has passed midnight."""
    way = np.sign(np.sign(np.diff(seconds)).sum()) or 1
    return ANY_DAY + spans(seconds + DAY * way * np.r_[0, (way * np.diff(seconds) < -DAY / 2).cumsum()])


class Irregularity(NamedTuple):
    odd: int  # the intervals, in the file's order, that are not one step
    span: float  # the length of all intervals
    step: float

    @property
    def steps(self) -> int:
        return round(self.span / self.step)


def irregularity(times: np.ndarray) -> Irregularity:
    step = usual_step(intervals := np.abs(np.diff(since_first(pd.unique(times)))))
    return Irregularity(int(np.sum(np.abs(intervals / step - 1) > SLACK)), intervals.sum(), step)
