"""Filling a series, with the bounds and directions of its channels."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import kroncov
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.formats.guards import listed
from kronbench.restore.channels import chosen_channels, names_of
from kronbench.restore.filling import MODELS, Filler, Filling, innermost, without_robust
from kronbench.restore.request import Request
from kronbench.restore.suspects import likely_directions
from kronbench.restore.tiles import Tile, tiles_of
from kroncov.screening.clock import JITTER

TRIAL_TILES = 6  # that estimate the error


class SeriesFiller(Filler):
    channel_axis = 1
    moves = (1,)  # along time, so that each channel is tried on its own kind of gap

    def __init__(self, source: Source, request: Request, saved: Any, damaged: np.ndarray) -> None:
        super().__init__(source, request, saved)
        self.names = names_of(source)
        self.live = ~np.isnan(damaged).all(axis=0)
        period = round(source.timeline.in_steps(request.period, "--period")) if request.period else None
        self.model = saved or kroncov.KroneckerSeries(period=period, random_state=request.seed)
        if self.name != MODELS["series"] or (not saved and (request.model or "series").lower() != "series"):
            raise UserError(
                f"{source.path} is read as a series, but {request.model} is a model of matrices. "
                "Leave --model out, or pass --shape."
            )
        if request.scale:
            self.notes.append("--scale is not needed: each channel of a series has its own unit anyway.")
        circular = innermost(saved).circular if saved else request.circular
        self.angles = chosen_channels(
            source, [name for name in circular or () if isinstance(name, str)], "--circular"
        )
        may_change = np.isnan(damaged).any(axis=0) | request.detect
        if not saved and (doubtful := likely_directions(damaged) & may_change & ~self.angles).any():
            self.notes.append(
                f"These look like directions in degrees: {listed(np.compress(doubtful, self.names), 6)}. "
                "If so, pass --circular CHANNEL for each, or a gap between 359 and 1 may be filled with 180."
            )
        self.bounded = np.zeros(len(self.names), bool)
        if request.bounds:
            self.bounded = (
                chosen_channels(source, request.bounded, "--bounded") if request.bounded else ~self.angles
            )
            (low, high), (least, most) = self.limits, request.bounds
            self.limits = (
                np.where(self.bounded, max(low, least), low),
                np.where(self.bounded, min(high, most), high),
            )

        self.trusted = chosen_channels(source, request.trust, "--trust")
        self._ignore_wild(damaged, self.channel_axis)

        if saved:
            self.tiles = [(np.flatnonzero(self.live), self._known_to(saved))]
        else:
            self.tiles = tiles_of(source.grid, self.live, len(damaged))
        if len(self.tiles) > 1:
            self.notes.append(
                f"The {self.live.sum():,} channels are filled in {len(self.tiles)} overlapping tiles."
            )

    def check_savable(self) -> None:
        if len(self.tiles) > 1:
            raise UserError("--save-model keeps one model, but this series is so wide that it needs several.")

    def parts(self, wanted: np.ndarray, trial: bool) -> int:
        return len(self._needed(wanted, trial))

    def trial_area(self, wanted: np.ndarray) -> np.ndarray:
        needed = [own for own, _ in self.tiles if wanted[:, own].any()]
        tried = needed[:: math.ceil(len(needed) / TRIAL_TILES) or 1]
        return wanted & np.isin(np.arange(wanted.shape[1]), np.concatenate([[], *tried]))

    def fill(self, damaged: np.ndarray, wanted: np.ndarray, trial: bool, done: Callable[[], Any]) -> Filling:
        damaged = np.where(self.ignored, np.nan, damaged)
        filling = Filling.untouched(damaged)
        for own, seen in self._needed(wanted, trial):
            table = pd.DataFrame(damaged[:, seen], self._index(), [self.names[channel] for channel in seen])
            model = self._set_for(seen) if self.is_new else self.model
            part, model = self._apply(model, table, trial, trusted=self.trusted[seen])
            if not trial:
                self.fitted = model
            kept = np.isin(seen, own)
            for whole, piece in zip(vars(filling).values(), vars(part).values(), strict=True):
                whole[:, seen[kept]] = piece[:, kept]
            done()
        return filling

    def _needed(self, wanted: np.ndarray, trial: bool) -> list[Tile]:
        every = len(self.tiles) == 1 or (self.request.detect and not trial)
        return [(own, seen) for own, seen in self.tiles if every or wanted[:, own].any()]

    def _index(self) -> pd.Index | None:
        """Regular times, by which a saved model knows the length of its step."""
        timeline = self.source.timeline
        return (
            pd.Index(np.arange(len(timeline.times)) * timeline.interval)
            if timeline.times.dtype.kind == "M"
            else None
        )

    def _set_for(self, seen: np.ndarray) -> Any:
        bounds = {self.names[channel]: self.request.bounds for channel in seen[self.bounded[seen]]}
        circular = [self.names[channel] for channel in seen[self.angles[seen]]]
        return self.model.set_params(bounds=bounds or "auto", circular=circular or None)

    def _known_to(self, saved: Any) -> np.ndarray:
        """The file's channels, in the order of the saved model's."""
        saved = without_robust(saved)
        known = saved.screen_.labels or self.names
        if saved.step_ and (index := self._index()) is not None and len(index) > 1:
            step, fitted = index[1], pd.Timedelta(seconds=saved.step_)
            if abs(step / fitted - 1) > JITTER:
                raise UserError(
                    f"{self.source.path} has steps of {step}, but the saved model has steps of {fitted}."
                )
        lacking = [name for name in known if name not in self.names]
        extra = [name for name, live in zip(self.names, self.live, strict=True) if live and name not in known]
        if lacking or extra or len(known) != saved.n_features_in_:
            differing = (
                f"These are in only one of them: {listed(lacking + extra)}. " if lacking or extra else ""
            )
            raise UserError(
                f"{self.source.path} has {len(self.names)} channel(s), and the saved model "
                f"{saved.n_features_in_}. {differing}Leave --model out to fit a new one."
            )
        return np.array([self.names.index(name) for name in known])
