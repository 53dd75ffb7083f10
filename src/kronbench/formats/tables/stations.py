"""Long tables, in which a time has a row for each station. A wide table is one with a single station."""

import re
from itertools import combinations, islice

import numpy as np
import pandas as pd

from kronbench.errors import UserError, option
from kronbench.formats.tables.channels import FLAG, IDENTIFIER, PLACE, STATION
from kronbench.formats.tables.clocks import spans
from kronbench.formats.tables.readings import Readings
from kronbench.formats.tables.stamps import TIME_NAME, is_stamp
from kronbench.formats.timeline import Timeline, lay_out
from kroncov.screening.clock import DAY, MANY_REPEATS, SLACK, since_first, spelled, usual_step

FEW = 0.02  # the share of the rows that may repeat a time by accident, as when the clocks go back
ON_TIME = 0.1  # of a step
MOSTLY = 0.9
SLOWER = 1.5  # than all stations together, is each of those that take turns
FEWEST_READINGS = 10  # that show how far a station's readings move
MOST_TRIED = 8  # columns, of which every set is tried
MOST_KEYS = 3  # columns that name a channel together, such as site, depth and variable
WHOLE_COUNTS = {DAY: (24, 48, 96, 144, 288, 1440), 3600: (60,), 60: (60,)}  # by the step, in seconds
PART_OF_TIME = re.compile(r"(^|_)(period|season|month|monat|mes|mois|hour|hora|heure|stunde|clock)(_|$)")
STAGE = re.compile(  # of one place, whose readings may well leap from one to the next
    r"(^|_)(phase|stage|step|state|mode|regime|condition|treatment|shift|operator|event|notes?|comments?)(_|$)"
)
ZONE = re.compile(r"(^|_)(tz|time_?zone|utc|gmt|dst)(_|$)")  # it tells apart the hour that autumn repeats
MANY_STATIONS, FEW_VISITS = 10, 30  # with a small share of all times each, these are subjects


def repeats(times: np.ndarray, stations: np.ndarray) -> np.ndarray:
    """Whether each row's station has had its time before."""
    if not stations.any():
        return pd.Index(times).duplicated()
    return pd.DataFrame({"time": times, "station": stations}).duplicated().to_numpy()


def find_keys(table: Readings, times: np.ndarray) -> list[int]:
    """The fewest columns that tell apart the rows of one time, or else one that is named as the station."""
    share = repeats(times, table.codes([])).mean()

    def is_able(column: int) -> bool:
        name, numbers = table.body.called(column), table.numbers.get(column)
        is_code = numbers is None or PLACE.fullmatch(name) or not np.modf(numbers)[0].any()
        return (
            bool(is_code and not (FLAG.search(name) or ZONE.search(name)))
            and 0 < table.codes([column]).max() < len(times) / 2
        )

    def tells_apart(keys: list[int]) -> bool:
        return share > FEW and repeats(times, table.codes(keys)).mean() < min(FEW, share / 2)

    def follows_or_takes_turns(column: int) -> bool:
        name, codes = table.body.called(column), table.codes([column])
        follows = np.count_nonzero(np.diff(codes)) == codes.max()
        if column in named and follows and table.chosen and not tells_apart([column]):
            return False  # the user has named the channels, so one sensor replaced another
        is_state = name.endswith("_sensor")  # that of a door is open or shut
        if column in named and not is_state and (follows or column not in table.numbers):
            return True
        if column not in named and not IDENTIFIER.fullmatch(name):
            is_stage = STAGE.search(name) or PART_OF_TIME.search(name) or table.odd[column].size < len(times)
            may_be_place = not (table.chosen or is_stage)
            return follows and (tells_apart([column]) or (may_be_place and _leaps(table, codes)))
        own, rows = _own_intervals(times, codes), np.bincount(codes)
        is_steady = np.mean(np.abs(own / usual_step(own) - 1) < SLACK) > 0.5 and 2 * rows.min() > rows.mean()
        takes_turns = is_steady and np.mean(own > SLOWER * _common_step(times)) > MOSTLY
        return tells_apart([column]) or bool(takes_turns)

    named = [column for column in table.odd if STATION.fullmatch(table.body.called(column))]
    others = sorted(table.odd.keys() - named, key=lambda column: (column in table.numbers, column))
    if share <= FEW:
        others = [c for c in others if c not in table.numbers or IDENTIFIER.fullmatch(table.body.called(c))]
    able = list(islice(filter(is_able, named + others), MOST_TRIED))
    if share <= MANY_REPEATS:
        return list(islice(filter(follows_or_takes_turns, able), 1))
    able = [column for column in able if column in named or not _may_be_time(table, column, times)]
    choices = (list(keys) for size in range(1, MOST_KEYS + 1) for keys in combinations(able, size))
    return next(filter(tells_apart, choices), [column for column in able if column in named][:1])


def _leaps(table: Readings, blocks: np.ndarray) -> bool:
    """Whether most channels leap from some block of rows to the next by more than they move within either."""
    by_block = pd.DataFrame(table.numbers).groupby(blocks)
    reach = (by_block.max() - by_block.min()).where(by_block.count() >= FEWEST_READINGS)
    leaps = (by_block.first() - by_block.last().shift()).abs() > np.maximum(reach, reach.shift())
    moves = (reach > 0).any()  # a setting changes with its label, and is no evidence
    return bool((leaps.loc[:, moves].mean(axis=1) > 0.5).any())


def _common_step(times: np.ndarray) -> float:
    return usual_step(np.diff(since_first(np.unique(times))))


def _own_intervals(times: np.ndarray, stations: np.ndarray) -> np.ndarray:
    order = np.lexsort((times, stations))
    return np.diff(since_first(times)[order])[np.diff(stations[order]) == 0]


def _may_be_time(table: Readings, column: int, times: np.ndarray) -> bool:
    """Whether it counts through each year, month, day or hour, as thirds of a month or minutes do."""
    name, is_dated = table.body.called(column), times.dtype.kind == "M"
    if PLACE.fullmatch(name) or IDENTIFIER.fullmatch(name):
        return False
    if column not in table.numbers:
        return bool(
            TIME_NAME.search(name) or PART_OF_TIME.search(name) or is_stamp(table.body.preview[column][0])
        )
    counts, step = np.unique(table.numbers[column]), _common_step(times)
    spacing, ways = np.unique(np.diff(counts)), set(np.sign(np.diff(since_first(times)))) - {0}
    if is_dated and step == DAY and 2300 <= counts[-1] <= 2400 and counts[0] <= 100:  # 2330 is half past 23
        return True
    if len(spacing) > 1 or counts[0] > spacing[0] or len(ways) > 1:
        return False
    if not is_dated:
        return "year" in table.body.called(table.roles["number"]) and spacing[0] == 1
    return step > DAY or len(counts) * spacing[0] in WHOLE_COUNTS.get(step, ())


def between_steps(times: np.ndarray, is_read: np.ndarray, has_message: np.ndarray) -> np.ndarray:
    """The rows without any reading that lie off the steps, or say something on a step that has its row."""
    if is_read.all() or len(read := np.unique((elapsed := since_first(times))[is_read])) < 2:
        return np.zeros(len(times), bool)
    step, every = usual_step(np.diff(read)), np.diff(np.unique(elapsed))
    if np.mean(np.abs(every / usual_step(every) - 1) < ON_TIME) > MOSTLY and usual_step(every) < step:
        step = usual_step(every)  # most rows are empty, but they are the steps
    steps = (elapsed - read[np.maximum(np.searchsorted(read, elapsed, "right") - 1, 0)]) / step
    jitter = np.quantile(np.abs(np.diff(read) / step - np.round(np.diff(read) / step)), MOSTLY)
    following = read[np.minimum(np.searchsorted(read, elapsed), len(read) - 1)]
    is_taken = np.minimum(np.abs(steps), np.abs(following - elapsed) / step) < 0.5
    return ~is_read & ((np.abs(steps - steps.round()) > max(2 * jitter, ON_TIME)) | (has_message & is_taken))


def lay_out_rows(table: Readings, times: np.ndarray, stations: np.ndarray) -> tuple[Timeline, np.ndarray]:
    """The grid of times, and each row's place on it."""
    again, cause = repeats(times, stations), ""
    if not np.ptp(times):
        cause = f"all its rows have one time, {spelled(times[0])}"
    elif again.mean() > MANY_REPEATS:
        time, line = spelled(times[again][0]), table.body.lines[again][0]
        cause = f"most of its times come more than once, such as {time} again in line {line}"
    if cause:
        raise UserError(
            f"{cause}. If a column names the station, set {option('channel')} to it; if a subject, "
            f"{option('subject')}. If the time is in other columns too, give all of them as "
            f"{option('time')}, or their form as {option('time_format')}. If each row is a step, set "
            f"{option('time_axis')} to 0."
        )
    if not stations.any():
        return (timeline := lay_out(times)), timeline.slots
    elapsed, own, rows = since_first(times), _own_intervals(times, stations), np.bincount(stations)
    step = usual_step(own)
    is_sparse = len(rows) >= MANY_STATIONS and rows.mean() < min(FEW_VISITS, SLACK * len(np.unique(times)))
    if is_sparse and not table.body.options.channel:
        raise UserError(
            f"its rows are {len(rows):,} groups with a few times of their own each, and no one series. Set "
            f"{option('subject')} to the column that names them, or {option('channel')} if they are stations."
        )
    uneven = np.abs(own / step - np.maximum(np.round(own / step), 1)) > SLACK
    if uneven.sum() < SLACK * len(own) and step > SLOWER * _common_step(times):  # each logs at its own moment
        starts = pd.Series(elapsed).groupby(stations).transform("min").to_numpy()
        snapped = step * (np.round((elapsed - starts) / step) + np.round(starts / step))
        times = times.min() + (spans(snapped) if times.dtype.kind == "M" else snapped)
    ranks = pd.Series(stations).groupby([times, stations]).cumcount()
    moments, distinct = pd.factorize(pd.MultiIndex.from_arrays([times, ranks]))
    return (timeline := lay_out(distinct.get_level_values(0).to_numpy())), timeline.slots[moments]
