"""A free variance for every direction of a Kronecker basis, in place of products plus noise."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from kroncov.chunks import Chunks, Sums
from kroncov.gaussian import Completion, KroneckerBasis, KroneckerGaussian, Solver
from kroncov.gaussian.tensors import along_axes, margin
from kroncov.models.adaptive.correction import BASE, Correction, Fills
from kroncov.models.bfcm.mean import MEAN_TOL
from kroncov.models.expectation import draws_for
from kroncov.typing import Array, Shape

ERROR = 0.3  # of a fill, in deviations; a variance needs no more
PRIOR_COUNT = 20  # a variance moves half way once it rests on this many observations
LOWEST = 0.01  # times the least variance at the start; a floor that keeps the solves quick
WIDEST_RANGE = 1e12  # of the variances; data without noise would drive them apart until no block factors

# Variances are pooled over directions whose ranks differ by a factor of about exp(width).
LEARNED_WIDTH = 0.08  # BFCM's spectrum is nearly right, so one narrow step does
COARSE_WIDTH, FINE_WIDTHS = 0.4, (0.2, 0.1)  # the cosine basis starts further off
RANK_OFFSET = 3  # so that the leading directions have neighbours too
# Where BFCM learned little, the coarse step is repeated until it changes log variances by less than SETTLED.
SETTLED, MOST_COARSE_STEPS = 0.15, 40
SLOPE = 3.0  # of a picture's power over the wavenumber, between those of harmonic and biharmonic inpainting


class FreeSpectrum(Correction):
    """The fill under a free spectrum, less BFCM's."""

    most_in_shared_holes = 0.5  # the average of two fills is good if either is

    def change(self, fills: Fills) -> Array:
        return fills.under(self.on) - fills.under(BASE)


def in_learned_basis(base: KroneckerGaussian, chunks: Chunks, seed: int) -> KroneckerGaussian:
    return free_spectrum(base, chunks, [LEARNED_WIDTH], seed)


def in_cosine_basis(
    base: KroneckerGaussian, chunks: Chunks, seen: Array, seed: int, earlier: KroneckerGaussian | None = None
) -> KroneckerGaussian:
    """That basis suits positions whose order means something, and reaches those that no sample shows.

    `seen` marks the entries that some sample shows.
    """
    if earlier:
        gaussian, widths = replace(earlier, mean=base.mean), FINE_WIDTHS[-1:]
        return _with_whole_mean(free_spectrum(gaussian, chunks, widths, seed), seen)
    gaussian = _stationary(base)
    if dead_lines(seen).any():
        gaussian = replace(gaussian, spectrum=gaussian.spectrum.mean() * _power_law(seen.shape))
    for _ in range(MOST_COARSE_STEPS):
        before, gaussian = gaussian, free_spectrum(gaussian, chunks, [COARSE_WIDTH], seed)
        if np.abs(np.log(gaussian.spectrum / before.spectrum)).mean() < SETTLED:
            break
    return _with_whole_mean(free_spectrum(gaussian, chunks, FINE_WIDTHS, seed), seen)


def dead_lines(seen: Array) -> Array:
    """The entries of the lines that no sample shows. BFCM takes those for unrelated to the rest."""
    return reduce(np.logical_or.outer, [margin(seen, axis) == 0 for axis in range(seen.ndim)])


def _with_whole_mean(gaussian: KroneckerGaussian, seen: Array) -> KroneckerGaussian:
    """BFCM's mean, mended where no sample shows it.

    BFCM fills the mean as it would a sample. But the scene before a fixed camera is smooth, though its frames
    differ by white noise alone. So the variance of the mean beyond a sample's is taken for a picture's.
    What all rows share, such as a level for each column, holds in a dead row too, however rough it is.
    """
    across = tuple(axis for axis in range(seen.ndim) if not margin(seen, axis).all())
    shared = np.ma.masked_where(~seen, gaussian.mean).mean(across, keepdims=True) if across else 0
    mean, usual = gaussian.mean - np.ma.filled(shared, gaussian.mean[seen].mean()), gaussian.spectrum.mean()
    excess = max(np.var(mean[seen]) - usual, 0)
    share = np.maximum(dead_lines(seen), ~seen * excess / (excess + usual))
    if not share.any():
        return gaussian
    prior = replace(gaussian, spectrum=gaussian.spectrum + excess * _power_law(seen.shape))
    filled = Solver(prior).fill(np.where(seen, mean, np.nan)[None], MEAN_TOL)[0]
    return replace(gaussian, mean=gaussian.mean + share * (filled - mean))


def _power_law(shape: Shape) -> Array:
    """The spectrum of a picture of unit variance, in the cosine basis."""
    curvature = reduce(np.add.outer, [np.sin(np.pi / 2 * np.arange(side) / side) ** 2 for side in shape])
    power = (curvature + max(shape) ** -2.0) ** (-SLOPE / 2)
    return power / power.mean()


def free_spectrum(
    start: KroneckerGaussian, chunks: Chunks, widths: Iterable[float], seed: int
) -> KroneckerGaussian:
    """One scoring step for each width: spectrum *= (smooth(energy) + c) / (smooth(information) + c)."""
    gaussian = start
    for width in widths:
        sums = chunks.sum(partial(_energy, Solver(gaussian), draws_for(chunks.shape), seed))
        energy, information = (np.maximum(smooth(term, width), 0) + PRIOR_COUNT for term in sums)
        spectrum = gaussian.spectrum * energy / information
        spectrum = np.maximum(spectrum, max(LOWEST * start.spectrum.min(), spectrum.max() / WIDEST_RANGE))
        gaussian = KroneckerGaussian(gaussian.mean, gaussian.basis, spectrum)
    return gaussian


def smooth(values: Array, width: float, every: int = 1) -> Array:
    """Sums over directions whose ranks differ by a factor of about exp(width), in steps of `every`."""

    def kernel(side: int) -> Array:
        ranks, logs = np.arange(side), np.log(np.arange(side) + RANK_OFFSET)
        in_step = np.subtract.outer(ranks, ranks) % every == 0
        return in_step * np.exp(-((np.subtract.outer(logs, logs) / width) ** 2) / 2)

    return along_axes([kernel(side) for side in values.shape], values)


def _stationary(gaussian: KroneckerGaussian) -> KroneckerGaussian:
    """The variances that `gaussian` has in the cosine basis, smoothed.

    Cosines are in turn even and odd about the centre, and each kind is smoothed apart. Their difference is
    what tells how much an entry resembles its mirror image, as in a face.
    """
    basis = KroneckerBasis(*map(_cosines, gaussian.shape))
    overlap = KroneckerBasis(*(new.T @ old for new, old in zip(basis.axes, gaussian.basis.axes, strict=True)))
    logarithm = np.log(overlap.diagonal(gaussian.spectrum))
    total, count = (smooth(term, FINE_WIDTHS[-1], every=2) for term in (logarithm, np.ones(gaussian.shape)))
    return KroneckerGaussian(gaussian.mean, basis, np.exp(total / count))


def _cosines(side: int) -> Array:
    vectors = np.cos(np.pi / side * np.outer(np.arange(side) + 0.5, np.arange(side)))
    return vectors / np.linalg.norm(vectors, axis=0)


def _energy(solver: Solver, draws: int, seed: int, chunk: Completion) -> Sums:
    """The whitened squares in each direction, and what they would be if the spectrum were right."""
    tol = solver.tolerance(ERROR)
    dtype, spectrum = solver.dtype(tol), solver.gaussian.spectrum
    basis = solver.gaussian.basis.astype(dtype)
    Y, D, _ = chunk.complete(solver, tol, draws, seed, dtype)
    seen = (basis.rotate(Y) ** 2).sum(axis=0) / spectrum
    hidden = (basis.rotate(D) ** 2).sum(axis=(0, 1)) / spectrum / draws if len(D) else 0 * seen
    return seen, len(Y) - hidden
