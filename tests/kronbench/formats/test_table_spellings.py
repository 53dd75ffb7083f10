"""Random tables in many spellings: each is read rightly, and its copy differs only in the filled cells."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from kronbench.errors import UserError
from kronbench.formats import Options, read_source

FILL = 12.5
TIME_FORMS = {
    "time": [
        "%F %H:%M:%S",
        "%FT%H:%M%z",
        "%F %H:%M %Z",
        "%d.%m.%Y %H:%M",
        "%-m/%-d/%y %-I:%M %p",
        "%Y%m%d%H%M",
    ],
    "Date|Time": ["%d/%m/%Y|%H:%M", "%d-%b-%Y|%H:%M:%S", "%Y%m%d|%H%M"],
    "year|month|day|hour|minute": ["%Y|%m|%d|%H|%M", "%Y|%-m|%-d|%-H|%-M"],
    "Year|DOY|HHMM": ["%Y|%-j|%-H%M"],
}
TITLES = [
    "Readings of the shed",
    "",
    "# exported 2024-05-01 12:00",
    "V = sight (0=fog, 1=mist, 2=haze, 3=fair, 4=good); T = air, in degrees",
    "site|lat|lon\nshed|48.1|11.5\n",
    "From|2024-01-01\nTo|2024-12-31",
]
CLOCKS = [("UTC", "2024-02-27"), ("Europe/Berlin", "2024-10-26"), ("America/Chicago", "2024-03-09")]


def random_table(rng):
    """Its lines, with {} at each gap; the word for a gap; how a number is written; and the truth."""

    def pick(choices):
        return choices[rng.integers(len(choices))]

    (zone, start), step, names = (
        pick(CLOCKS),
        pick(["20min", "30min", "1h"]),
        ["air", "damp", "wind"][: pick([1, 3])],
    )
    times = pd.date_range(start, periods=100, freq=step, tz=zone) + pd.Timedelta(hours=pick([9, 20]))
    truth = np.where(
        rng.random((100, len(names))) < 0.1, np.nan, rng.normal(0, 30, (100, len(names))).round(1)
    )
    delimiter, decimal = pick([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", ".")])
    header = pick(list(TIME_FORMS))
    form = pick([form for form in TIME_FORMS[header] if " " not in form or delimiter != " "])
    quote, has_flags, has_counter = rng.random(3) < 0.3

    def number(value):
        return f"{value:.1f}".replace(".", decimal)

    def line(cells):
        return delimiter.join(f'"{cell}"' if quote and cell[0].isalpha() else cell for cell in cells)

    rows = [
        line(
            [str(at + 1)] * int(has_counter)
            + time.strftime(form).split("|")
            + ["{}" if np.isnan(value) else number(value) for value in values]
            + [str(rng.integers(3)), pick(["ok", "checked"])] * int(has_flags)
        )
        for at, (time, values) in enumerate(zip(times, truth, strict=True))
    ]
    columns = (
        ["record"] * int(has_counter) + header.split("|") + names + ["air_flag", "state"] * int(has_flags)
    )
    lines = [pick(TITLES).replace("|", delimiter) for _ in range(rng.integers(4))]
    lines += [pick([line(columns), "# " + delimiter.join(columns)]), *[""] * pick([0, 0, 1])]
    lines += [*rows[:: pick([1, 1, -1])], *pick([[], ["", "End of the export"]])]
    return lines, pick(["NA", "NaN", "-", "n/a"] + [""] * 3 * (delimiter != " ")), number, truth, names


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_is_read_rightly_and_its_copy_differs_only_in_the_fills(tmp_path, rng):
    lines, gap, number, truth, names = random_table(rng)
    end, encoding = rng.choice(["\n", "\r\n"]), rng.choice(["utf-8", "utf-8-sig", "cp1252"])
    text = "\n".join(lines).replace("\n", end) + end * int(rng.integers(2))
    saved = partial(text.replace, "{}")
    (tmp_path / "in.csv").write_bytes(saved(gap).encode(encoding))
    try:
        source = read_source(tmp_path / "in.csv", Options(series=True))
    except UserError as error:  # a few days, early in a month
        assert "`day_first`" in str(error)
        return
    assert source.data["channel"].values.tolist() == names
    np.testing.assert_array_equal(source.array, truth)
    source.write(tmp_path / "out.csv", np.isnan(truth), np.full(truth.shape, FILL))
    assert (tmp_path / "out.csv").read_bytes() == saved(number(FILL)).encode(encoding)
