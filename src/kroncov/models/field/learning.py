"""Fits a `BandGaussian` to one cube with gaps.

Each sweep fills the gaps, and does the same to a draw from the model. The draw shows how much of each
direction the clouds hide, and the fill's moments are scaled up by just that (MacKay 1992). This has the fixed
point of EM. But EM needs as many more sweeps as there are gaps to a reading, and counts land among the gaps.
"""

import numpy as np
from numpy.random import Generator

from kroncov.gaussian.bands import BandGaussian, Clouds, Posterior
from kroncov.models.field.spectrum import Spectrum
from kroncov.typing import Array

SWEEPS = 6
STEPS = 12  # of conjugate gradients in a sweep, for the fill and for the draw
LAST_STEPS = 50
FRAME_PRIOR = 2.0  # draws for each frame by which a band's correlation leans on that of the next finer band
PATTERN_PRIOR = 0.3  # and for each coarse wave, by which those waves lean towards having no correlation
NOISE = 0.01  # the least, as a share of the variance of a step between neighbours
FLOOR = 1e-4  # of a correlation's eigenvalues, which single precision needs


def learn(cube: Array, clouds: Clouds, rng: Generator) -> tuple[Posterior, Array]:
    """The fit of a standardised cube, and the cube with its conditional mean in the gaps."""
    basis, spectrum = clouds.basis, Spectrum(clouds.basis, NOISE * _roughness(cube))
    edges, filled = _edges(*spectrum.power.shape), _first_fill(cube, clouds.gaps)
    roots = [np.eye(edges[1])] + [np.eye(len(cube))] * (len(edges) - 2)
    posterior = Posterior(BandGaussian(basis, np.sqrt(spectrum.power), edges, roots), clouds)
    for sweep in range(SWEEPS):
        (draw, error), old = posterior.draw(rng, STEPS), posterior.gaussian
        waves, seen, unseen = map(basis.rotate, (filled, draw - error, error))
        spectrum.update(waves**2, seen**2, unseen**2)
        scale = np.sqrt(spectrum.power)
        roots = _roots(old, waves / scale, seen / old.scale, unseen / old.scale)
        posterior = Posterior(BandGaussian(basis, scale, edges, roots), clouds)
        filled = posterior.mean(filled, STEPS if sweep < SWEEPS - 1 else LAST_STEPS)
    return posterior, filled


def _roughness(cube: Array) -> float:
    """The variance of the step between neighbours, less what lasts, along the smoother axis of space."""
    steps = (np.ma.masked_invalid(np.diff(cube, axis=axis)) for axis in (1, 2))
    return min(
        (float(each.var(0 if len(cube) > 1 else None).mean()) for each in steps if each.count()), default=0
    )


def _edges(frames: int, waves: int) -> list[int]:
    """A first band of as many waves as the frames can correlate; then each band doubles the waves so far."""
    edges = [0, max(frames // 2, 1)]
    while (edge := edges[-1] + max(edges[-1], frames, 8)) < waves / 1.2:
        edges.append(edge)
    return [*edges, waves] if waves - edges[-1] > frames / 2 else [*edges[:-1], waves]


def _first_fill(cube: Array, gaps: Array) -> Array:
    """A level for each frame plus one for each cell, by least squares."""
    seen, known = (~gaps).astype(np.float32), np.where(gaps, 0, cube)
    frames, cells = np.zeros(len(cube), np.float32), np.zeros(cube.shape[1:], np.float32)
    for _ in range(5):
        frames = (known.sum(axis=(1, 2)) - np.tensordot(seen, cells)) / np.maximum(seen.sum(axis=(1, 2)), 1)
        cells = (known.sum(axis=0) - np.tensordot(frames, seen, 1)) / np.maximum(seen.sum(axis=0), 1)
    return np.where(gaps, frames[:, None, None] + cells, cube)


def _roots(gaussian: BandGaussian, *coefficients: Array) -> list[Array]:
    """Each band's next R, from the scaled coefficients of the fill and of the draw's two parts.

    Whitened by the present R, it is V^-1/2 (S + nu R_prior) V^-1/2. S is the fill's scatter, and V is what
    that sum would be if the present R were right.
    """
    bands = list(zip(gaussian.roots, gaussian.inverse_roots, *map(gaussian.split, coefficients), strict=True))
    roots, prior = [], np.eye(len(gaussian.scale))
    for band, (root, whiten, filled, seen, unseen) in reversed(list(enumerate(bands))):
        size, count = filled.shape
        prior, nu = (prior, FRAME_PRIOR * size) if band else (np.eye(size), PATTERN_PRIOR * size)
        hidden, axes = np.linalg.eigh(whiten @ (unseen @ unseen.T) @ whiten.T)
        across = axes.T @ whiten
        shown = np.vecdot(across @ (seen @ seen.T), across).clip(0) + nu
        V = (count + nu) * shown / (shown + hidden.clip(0))
        step = root @ (axes / np.sqrt(V)) @ across
        prior = step @ (filled @ filled.T + nu * prior) @ step.T
        prior += FLOOR * np.trace(prior) / size * np.eye(size)
        roots.append(np.linalg.cholesky(prior))
    return roots[::-1]
