"""Filling a series: the options for its channels, and the rows and columns that the model is given."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import kroncov
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.formats.guards import listed
from kronbench.restore.channels import chosen_channels, names_of
from kronbench.restore.filler import LEAST_HELD, MODELS, MOST_HELD, Filler, Filling, without_robust
from kronbench.restore.gaps import Gaps
from kronbench.restore.request import Request
from kronbench.restore.series_picture import save_longest_gaps
from kroncov.screening.clock import JITTER, duration
from kroncov.screening.declarations import DEGREES
from kroncov.validation import LEVEL, hold_out_table


class SeriesFiller(Filler):
    along, channel_axis, has_one_unit = (0,), 1, False

    def __init__(self, source: Source, request: Request, gaps: Gaps, saved: Any) -> None:
        super().__init__(source, request, gaps, saved)
        self.names = names_of(source)
        self.model = saved or self._new_model()
        if self.name != MODELS["series"] or (not saved and (request.model or "series").lower() != "series"):
            raise UserError(
                f"{source.path} is read as a series, but {request.model} is no model of a series. "
                "Leave --model out, or pass --shape."
            )
        if request.scale:
            self.notes.append("--scale is not needed: each channel of a series has its own unit anyway.")
        if request.bounds and saved:
            (low, high), (least, most), bounded = self.limits, request.bounds, self._bounded(np.False_)
            self.limits = np.where(bounded, max(low, least), low), np.where(bounded, min(high, most), high)
        self.trusted = chosen_channels(source, request.trust, "--trust")
        # The model gets the file's own rows, as it would in Python, and lays them out by their dates.
        self.rows = np.flatnonzero((source.places >= 0).any(axis=1) | (not source.timeline.is_dated))
        self.columns = self._known_to(without_robust(saved)) if saved else np.arange(len(self.names))

    def labelled(self, values: np.ndarray) -> xr.DataArray:
        return self.source.array.copy(data=values)[self.rows, self.columns]

    def arranged(self, answer: Any, elsewhere: Any = np.nan) -> np.ndarray:
        values = np.full(self.shown.shape, elsewhere)
        values[np.ix_(self.rows, self.columns)] = answer
        return values

    def draw(self, filling: Filling, changed: np.ndarray, path: Path) -> None:
        save_longest_gaps(self.source.data, self.gaps.damaged, changed, filling, path)

    def totals(self) -> pd.DataFrame:
        period = self.request.totals or ""
        model, X = without_robust(self.model), self.labelled(self.shown)
        sums = model.totals(
            X, int(period) if period.isdecimal() else period, LEVEL, random_state=self.request.seed
        )
        return sums.rename(columns={end: f"{end}_{100 * LEVEL:.0f}" for end in ("low", "high")}).reset_index()

    @property
    def turns(self) -> np.ndarray:
        turns = np.zeros(len(self.names))
        turns[self.columns] = super().turns.ravel()
        return turns

    def _held(self, readings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return hold_out_table(self.gaps.wanted, rng, most=MOST_HELD, least=LEAST_HELD, observed=readings)

    def _new_model(self) -> Any:
        request = self.request
        period = round(self.source.timeline.in_steps(request.period, "--period")) if request.period else None
        angles = chosen_channels(self.source, request.circular, "--circular")
        named = dict(zip(self.names, angles.tolist(), strict=True))
        circular = {
            name: is_angle and DEGREES for name, is_angle in named.items() if is_angle or request.no_circular
        }
        bounds = (
            dict.fromkeys(np.compress(self._bounded(angles), self.names).tolist(), request.bounds)
            if request.bounds
            else {}
        )
        return kroncov.KroneckerSeries(
            period, bounds=bounds or "auto", circular=circular or None, random_state=request.seed
        )

    def _bounded(self, angles: Any) -> np.ndarray:
        named = chosen_channels(self.source, self.request.bounded, "--bounded")
        return named if self.request.bounded else ~(named | angles)

    def _known_to(self, saved: Any) -> np.ndarray:
        """The file's channels, in the order of the saved model's."""
        known, line = saved.screen_.labels or self.names, self.source.timeline
        if saved.step_ and line.is_dated and len(line.times) > 1:
            step = line.interval.total_seconds()
            if abs(step / saved.step_ - 1) > JITTER:
                raise UserError(
                    f"{self.source.path} has steps of {duration(step)}, but the saved model has steps of "
                    f"{duration(saved.step_)}."
                )
        lacking = [name for name in known if name not in self.names]
        live = np.compress(~np.isnan(self.shown).all(axis=0), self.names).tolist()
        differing = lacking + [name for name in live if name not in known]
        if differing or len(known) != saved.n_features_in_:
            which = f"These are in only one of them: {listed(differing)}. " if differing else ""
            raise UserError(
                f"{self.source.path} has {len(self.names)} channel(s), and the saved model "
                f"{saved.n_features_in_}. {which}Leave --model out to fit a new one."
            )
        return np.array([self.names.index(name) for name in known])
