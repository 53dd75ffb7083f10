"""Sums by period, with intervals from joint draws."""

from collections.abc import Iterator
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from kroncov.screening.table import Table
from kroncov.typing import Array


def totals_of(table: Table, draws: Iterator[Array], period: Any, level: float) -> pd.DataFrame:
    labels, steps = _periods(table, period)
    summed = partial(np.add.reduceat, indices=steps.cumsum() - steps, dtype=float)
    sums = np.array([summed(draw) for draw in draws])
    low, high = np.quantile(sums, [(1 - level) / 2, (1 + level) / 2], axis=0)
    steps = np.broadcast_to(steps[:, None], low.shape)
    columns = {"total": low + (sums - low).mean(axis=0), "low": low, "high": high}
    columns |= {"filled": summed(np.isnan(table.trusted)) / steps, "steps": steps}
    channels = pd.Index(table.container.names or range(low.shape[1]), tupleize_cols=False)
    index = pd.MultiIndex.from_product([labels, channels], names=["period", "channel"])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)


def _periods(given: Table, period: Any) -> tuple[pd.Index, Array]:
    """The label of each period of a table's grid, and its number of steps."""
    steps, index = np.arange(len(given.readings)), given.container.index
    if not isinstance(period, str | pd.offsets.BaseOffset):
        check_scalar(period, "period", Integral, min_val=1)
        return pd.Index(steps[::period]), np.bincount(steps // period)
    index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    if not isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        raise ValueError(f"X has no times to cut by {period!r}. Give the period as a number of steps.")
    known = pd.Series(index, given.rows).groupby(level=0).min()
    seconds = np.interp(steps, known.index, (known - known.iloc[0]).dt.total_seconds())
    # Months and local days differ in length, so an absent step is put a little late, to lie in its own.
    seconds += ~np.isin(steps, given.rows) * seconds[-1] / len(steps) / 8
    counts = (
        pd.Series(1, known.iloc[0] + pd.to_timedelta(seconds, unit="s").round("ms")).resample(period).sum()
    )
    return counts.index[counts > 0], counts[counts > 0].to_numpy()
