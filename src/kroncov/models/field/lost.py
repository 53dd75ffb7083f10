"""Frames that are lost, or nearly so, are filled from the others by the spectrum alone.

Such a frame cannot tell how it correlates with the others, so its part of each free correlation is only the
noise of the fit. The spectrum says how any frame follows from those near it in time.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from kroncov.gaussian.bands import Clouds, Posterior
from kroncov.models.field.learning import LAST_STEPS
from kroncov.typing import Array

LOST = 0.03  # a frame is lost if it shows less than this share of the cells that any frame shows
DRAW_STEPS = 30


class Bridged:
    """A posterior whose lost frames are conditioned anew, on the fills of all the others."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self._bridge = posterior, None
        gaussian, gaps = posterior.gaussian, posterior.clouds.gaps
        is_lost = (~gaps).sum(axis=(1, 2)) < LOST * (~gaps).any(axis=0).sum()
        if is_lost.any() and not is_lost.all():
            patterns, *between_frames = gaussian.roots
            stationary = replace(gaussian, roots=[patterns, *(np.eye(len(gaps)) for _ in between_frames)])
            self._bridge = Posterior(stationary, Clouds(gaps & is_lost[:, None, None], gaussian.basis))

    def fill(self, filled: Array) -> Array:
        """From the posterior's own fill."""
        return self._bridge.mean(filled, LAST_STEPS) if self._bridge else filled

    def error(self, rng: Generator) -> Array:
        """A draw of that fill's error. A lost frame has its own, and inherits those of the others."""
        error = self.posterior.draw(rng, DRAW_STEPS)[1]
        if not self._bridge:
            return error
        draw = self._bridge.gaussian.draw(rng)
        return draw - self._bridge.mean(draw - error, DRAW_STEPS)
