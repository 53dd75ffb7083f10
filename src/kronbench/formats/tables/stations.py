"""Long tables, in which a time has a row for each station. A wide table is one with a single station."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from kronbench.errors import UserError, option
from kronbench.formats.tables.readings import PLACE, STATION_NAME, Readings
from kronbench.formats.tables.time_columns import Columns
from kronbench.formats.timeline import TICK, Timeline, as_numbers, lay_out, spelled
from kroncov.screening.clock import MANY_REPEATS, SLACK, usual_step

FEW = 0.02  # the share of the rows that may repeat a time by accident, as when the clocks go back
TURNS = 0.25  # if the station changes this often from one time to the next, they log side by side
ON_TIME = 0.1  # of a step
# Beside a year or a month, a column of whole numbers with one of these words in its name is no station.
FINER_TIME = re.compile(r"quarter|week|day|dekad|pentad|\b(dow|doy|woy)\b", re.IGNORECASE)
MOST_TRIED = 8  # columns, of which every set is tried
MOST_KEYS = 3  # columns that name a channel together, such as site, depth and variable


def codes_of(columns: Columns, keys: Sequence[int]) -> np.ndarray:
    """A number for each row's station, in order of appearance, however its accents and spaces are encoded."""
    codes = np.zeros(len(columns[0]), np.int64)
    for key in keys:
        alike = {cell: unicodedata.normalize("NFKC", cell) for cell in set(columns[key])}
        own, names = pd.factorize(np.array([alike[cell] for cell in columns[key]], object))
        codes = pd.factorize(codes * len(names) + own)[0]
    return codes


def find_keys(table: Readings, times: np.ndarray) -> list[int]:
    """The fewest columns that tell apart the rows of one time. Text goes before numbers."""
    body, columns = table.body, table.columns

    def repeats(keys: Sequence[int]) -> float:
        return float(_ranks(times, codes_of(columns, keys)).astype(bool).mean())

    codes_or_places = [
        column
        for column in table.numeric
        if PLACE.match(body.name(column)) or all(cell.lstrip("-").isdecimal() for cell in columns[column])
    ]
    told_by = " ".join(map(body.name, table.roles.values())).lower()
    has_year = "year" in table.roles or "year" in told_by
    if has_year and not table.roles.keys() & {"stamp", "day", "day of year"}:
        codes_or_places = [column for column in codes_or_places if not FINER_TIME.search(body.name(column))]
    able = [
        column for column in table.texts + codes_or_places if 1 < len(set(columns[column])) <= len(times) / 2
    ]
    named = [column for column in able if STATION_NAME.match(body.name(column))]
    if repeats([]) <= FEW:  # stations that log at their own moments take turns in the file
        codes = codes_of(columns, named[:1])[np.argsort(times, kind="stable")]
        return named[:1] if np.mean(np.diff(codes) != 0) > TURNS else []
    able = list(dict.fromkeys(named + able))[:MOST_TRIED]
    choices = (keys for size in range(1, MOST_KEYS + 1) for keys in combinations(able, size))
    return list(next((keys for keys in choices if repeats(keys) <= min(FEW, repeats([]) / 2)), named[:1]))


def joined_stations(table: Readings) -> list[str]:
    """A note if several stations, one after another, are read as one: a sensor may have been replaced."""
    for column in table.texts + table.numeric:
        name, cells = table.body.name(column), table.columns[column]
        changes = sum(before != after for before, after in pairwise(cells))
        if STATION_NAME.fullmatch(name) and 0 < changes == len(set(cells)) - 1 < FEW * len(cells):
            return [
                f"{name} has {changes + 1} values, one after another, which are read as one series. If they "
                f"are different places, set {option('channel')} to {name}."
            ]
    return []


def lay_out_rows(times: np.ndarray, stations: np.ndarray, lines: np.ndarray) -> tuple[Timeline, np.ndarray]:
    """The grid of times, and each row's place on it."""
    numbers = as_numbers(times)
    if stations.any():
        order = np.lexsort((numbers, stations))
        step = usual_step(np.diff(numbers[order])[np.diff(stations[order]) == 0])
        if step > 1.5 * usual_step(np.diff(np.unique(numbers))):  # each station logs at its own moment
            own_starts = pd.Series(numbers).groupby(stations).transform("min").to_numpy()
            snapped = step * (
                np.round((numbers - own_starts) / step) + np.round((own_starts - numbers.min()) / step)
            )
            times = times.min() + (
                snapped.round().astype(np.int64) * TICK if times.dtype.kind == "M" else snapped
            )
    ranks = _ranks(times, stations)
    if ranks.astype(bool).mean() > MANY_REPEATS:
        row = np.flatnonzero(ranks)[0]
        raise UserError(
            f"most of its times come more than once, such as {spelled(times[[row]])[0]} again in line "
            f"{lines[row]}. If a column names the station, set {option('channel')} to it. If the clock is "
            f"in other columns, give all of them as {option('time')}. If the times have lost their seconds, "
            f"set {option('time_axis')} to 0: each row is then a step."
        )
    if numbers.min() == numbers.max():
        raise UserError(
            f"all its rows have one time, {spelled(times[:1])[0]}. Give every column that tells the time as "
            f"{option('time')}, or set {option('time_axis')} to 0 if each row is a step."
        )
    moments, distinct = pd.factorize(pd.MultiIndex.from_arrays([times, ranks]))
    timeline = lay_out(distinct.get_level_values(0).to_numpy())
    return timeline, timeline.slots[moments]


def _ranks(times: np.ndarray, stations: np.ndarray) -> np.ndarray:
    """How often each row's station has had its time before."""
    return (
        pd.DataFrame({"time": times, "station": stations}).groupby(["time", "station"]).cumcount().to_numpy()
    )


def between_steps(table: Readings, times: np.ndarray) -> np.ndarray:
    """The rows without any reading that lie off the others' steps: a logger's events, and no gaps."""
    numbers = as_numbers(times)
    read = np.unique(numbers[table.has_reading])
    if len(read) < 2:
        return np.zeros(len(times), bool)
    step, every = usual_step(np.diff(read)), usual_step(np.diff(np.unique(numbers)))
    if step > (1 + SLACK) * every:  # most rows are empty, so they are the steps
        return np.zeros(len(times), bool)
    steps = (numbers - read[np.maximum(np.searchsorted(read, numbers, "right") - 1, 0)]) / step
    jitter = np.abs(np.diff(read) / step - np.round(np.diff(read) / step)).max()
    return ~table.has_reading & (np.abs(steps - steps.round()) > max(2 * jitter, ON_TIME))
