"""Which columns of numbers are channels, and which are flags, codes, counts or facts of a station."""

import re

import numpy as np
import pandas as pd

from kronbench.errors import UserError, option
from kronbench.formats.tables.body import PREVIEW
from kronbench.formats.tables.cells import NO_READING, firsts, fits, not_a_number
from kronbench.formats.tables.readings import Readings
from kronbench.formats.tables.stamps import TIME_NAME
from kronbench.formats.tables.year_counts import LAST_COUNT

# What columns are called, in lower case and with "_" between the words.
COUNTER = re.compile(r"|no|nr|id|index|record|obs|row(names?)?|scan|line|unnamed_0|column_0|1")
IDENTIFIER = re.compile(r"(.*_)?(id|code|serial|zip|wmo|wban)(_?no|_number)?|(sta|sou)id|.+_nr")
STATION = re.compile(
    r"(.*_)?(station|stn|site|sensor|device|channel|variable|parameter|location|city|logger|subject|patient"
    r"|well|borehole|buoy|turbine|plot|node|country|ticker|wban|messstelle|estaci[o\xf3]n)"
    r"s?_?(id|no|nr|num|number|name|code|index)?|(sta)?id"
)
PLACE = re.compile(
    r"(.*_)?(lat|lon|long|latitude|longitude|depth|height|altitude|elevation|level)(_.*)?|[xyz](_k?m)?"
)
FLAG = re.compile(r"(?:^|_)(flags?|qc|qa|qf|qn|ssitc|quality|status)(?:_|$)|^q_")
CALENDAR = re.compile(r"year|month|day|hour|minute|weekday|doy")
MOST_CODES = 12  # that a column of flags uses


def find_channels(table: Readings, keys: list[int], stations: np.ndarray) -> list[int]:
    """Text among their readings is refused, unless the user keeps it."""
    body, found = table.body, [column for column in table.numbers if column not in keys]
    names = {body.called(column) for column in found}
    measured = (c for c in found if not (_is_code(table, c, names) or _is_bookkeeping(table, c, stations)))
    if not (channels := table.chosen or list(measured) or found):
        raise UserError(f"it has no column of numbers beside its times. See {option('columns')}.")
    for column in channels:
        if (rows := table.odd[column]).size and not body.options.keep_text:
            cells = body.cells(column).take(rows)
            advice = f" {option('keep_text')} leaves such cells, and {option('columns')} picks the others."
            for at in np.flatnonzero(~fits(cells, NO_READING))[:1]:
                raise not_a_number(cells[at].as_py(), body.lines[rows[at]], column, advice)
    return channels


def counts_rows(table: Readings, column: int) -> bool:
    """Row numbers, which may skip the rows that pandas or R filtered out."""
    numbers, header = table.numbers.get(column), table.body.header
    if numbers is None:
        return False
    if table.roles and header and not header[column] and not np.modf(numbers)[0].any():
        return pd.Index(numbers).is_unique
    if COUNTER.fullmatch(table.body.called(column)):
        moves = np.abs(np.diff(numbers))
        return bool(2 * np.sum(moves == 1) > np.isfinite(moves).sum())
    return bool(column == 0 and table.roles and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def describes_station(table: Readings, column: int, stations: np.ndarray) -> bool:
    """Whether it is the same in all the rows of each station. With only one, its name must say so too."""
    name = table.body.called(column)
    is_minute = not table.body.header and column - 1 == table.roles.get("hour")
    if not (stations.any() or is_minute or STATION.match(name) or PLACE.fullmatch(name)):
        return False
    cells = table.numbers[column] if column in table.numbers else table.codes([column])
    own = cells[firsts(stations)] if stations.any() else cells[:1]
    return all(np.array_equal(cells[:end], own[stations[:end]], equal_nan=True) for end in (PREVIEW, None))


def _is_code(table: Readings, column: int, names: set[str]) -> bool:
    """A flag or an identifier. "Air quality" is a reading, and so is a qc that stands beside nothing."""
    name, numbers = table.body.called(column), table.numbers[column]
    is_prefixed = name.startswith("q") and column > 0 and name[1:] == table.body.called(column - 1)  # RR, QRR
    if not (is_prefixed or FLAG.search(name) or IDENTIFIER.fullmatch(name)):
        return False
    is_whole = not (np.abs(np.modf(numbers)[0]) > 0).any()
    if is_prefixed or re.search("quality|status|^q_", name):
        return is_whole and len(np.unique(numbers)) <= MOST_CODES
    return is_whole or "flag" in name or FLAG.sub("_", name).strip("_") in names - {name, ""}


def _is_bookkeeping(table: Readings, column: int, stations: np.ndarray) -> bool:
    name, numbers = table.body.called(column), table.numbers[column]
    if (count := np.count_nonzero(~np.isnan(numbers))) < 2:
        return False
    # The end of each interval, or a decimal year, rises with the time. With a gap it would be a reading.
    moves = pd.Series(numbers).groupby(stations).diff().dropna() if TIME_NAME.search(name) else np.zeros(1)
    tells_time = CALENDAR.fullmatch(name) or (moves > 0).all() or (moves < 0).all()
    # Beside a year alone, a week may be a reading, as of first bloom.
    is_count = name in LAST_COUNT and np.isin(numbers, range(LAST_COUNT[name] + 1)).all()
    if (tells_time and count == len(numbers)) or (is_count and "number" not in table.roles):
        return True
    return counts_rows(table, column) or describes_station(table, column, stations)
