"""Filling a field in time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import kroncov
from kronbench.errors import UserError
from kronbench.formats import Source, read_mask
from kronbench.restore.filler import Filler, Filling
from kronbench.restore.gaps import Gaps
from kronbench.restore.maps import save_maps
from kronbench.restore.request import Request
from kroncov.models.field.cube import MOST_IN_MEMORY
from kroncov.trust import collecting
from kroncov.validation import LEVEL


class FieldFiller(Filler):
    along = (0, 1, 2)

    def __init__(self, source: Source, request: Request, gaps: Gaps, saved: Any) -> None:
        shown = ~np.isnan(gaps.damaged).all(axis=0) | (len(gaps.damaged) == 1 and not saved)
        if request.mask:  # a cell that it marks is damaged, and so is no land
            shown |= read_mask(request.mask, source).any(axis=0)
        if saved and saved.domain_.shape != shown.shape:
            raise UserError(
                f"{source.path} is not on the saved model's grid. Leave --model out to fit a new one."
            )
        domain, unknown = shown if source.domain is None else source.domain, 0
        if saved:
            domain = saved.domain_ | shown & (saved.domain is None)
            if source.domain is not None:
                domain, unknown = domain & source.domain, int(np.sum(source.domain & ~domain))
        super().__init__(source, request, replace(gaps, wanted=gaps.wanted & domain), saved)
        if unknown:
            self.notes.append(
                f"{unknown:,} cells of the domain are outside the saved model's, and stay empty."
            )
        if request.bounds:
            self.limits = max(self.limits[0], request.bounds[0]), min(self.limits[1], request.bounds[1])
        self.model = saved or kroncov.KroneckerField(
            domain if request.mask else source.domain,
            bounds=self.limits if request.bounds else "auto",
            random_state=request.seed,
        )
        self.shown = np.where(domain, gaps.damaged, np.nan)

    def fill(self, advance: Callable[[float], Any]) -> Filling:
        scores, events = np.full(self.shown.shape, np.nan), np.zeros(self.shown.shape, dtype=bool)
        if self.request.detect:  # each frame is searched as an image, by a model that is not kept
            rate = {"false_alarm": self.request.false_alarm} if self.request.false_alarm else {}
            X = self.labelled(self.shown)
            with collecting():
                finder = kroncov.Robust(kroncov.BFCM(random_state=self.request.seed), **rate).fit(X)
                scores, events = np.asarray(finder.outlier_scores(X)), np.asarray(finder.possible_events(X))
            scores = np.where(scores > finder.threshold_, scores, np.nan)
            self.shown = np.where(np.isnan(scores), self.shown, np.nan)
        X = self.labelled(self.shown)
        model = self.model.fit(X) if self.is_new else self.model
        values, std, low, high = map(self.arranged, model.imputation(X, LEVEL))
        return Filling(self._limited(values), std, self._limited(low), self._limited(high), scores, events)

    def draws(self) -> Iterator[np.ndarray]:
        """As many at a time as the model's limit on memory allows."""
        X, count = self.labelled(self.shown), self.request.draws
        depth = self.model.screen_.quantities[0].depth
        batch, seeds = MOST_IN_MEMORY // (X.size * depth), np.random.RandomState(self.request.seed)
        for done in range(0, count, batch):
            yield from self._limited(
                np.asarray(self.model.sample_imputations(X, min(batch, count - done), seeds))
            )

    def draw(self, filling: Filling, changed: np.ndarray, path: Path) -> None:
        trusted = self.model.screen_.trusted(self.shown)  # a code would take up the whole scale of colours
        after = self.labelled(np.where(changed, filling.values, trusted))
        save_maps(after, changed, filling.std, path)
