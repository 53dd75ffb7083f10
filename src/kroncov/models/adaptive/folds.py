"""Refits with some observed entries hidden, from which the weights and the calibration are chosen."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
from sklearn.base import clone

from kroncov.gaussian import Completion, KroneckerGaussian, Solver, conditional_variance
from kroncov.gaussian.estimates import sampled_variance
from kroncov.gaussian.holes import Holes
from kroncov.gaussian.tensors import sample_axes
from kroncov.models.adaptive.blend import blend, fit_bounded_weights
from kroncov.models.adaptive.correction import COSINE, LEARNED
from kroncov.models.adaptive.deviations import calibrate, roughness
from kroncov.models.adaptive.proposals import CORRECTIONS, Proposals, Proposer
from kroncov.models.adaptive.spectrum import dead_lines
from kroncov.models.bfcm import BFCM
from kroncov.typing import Array
from kroncov.validation import Calibration, gap_sizes, hold_out, label_gaps, typical_gaps

FOLDS = 3  # the fewest in which one can be outvoted; scattered gaps need only one, split in three
MOST_FOLDS, ENTRIES_REFITTED = 10, 100_000  # small data affords more folds, up to so many entries in all
SMALL = 20_000  # entries; below that a refit costs next to nothing, and nothing is shared between folds
# A refit needs no more samples or entries, as long as it has this share of the samples.
AMPLE_SAMPLES, AMPLE_ENTRIES, REFITTED_SHARE = 25, 2**15, 0.3
ENOUGH_GAPS = 200  # held-out gaps that err independently, and so fix a weight to about a tenth
MOSTLY_SHALLOW = 0.1  # a mean depth; deeper holes are too few and too unlike to be judged by one fold
FEW_PLACES = 3  # shared holes; however shallow they are, one fold cannot speak for so few
FEW_GAPS = 0.005  # of the entries; so few say little of what `impute` will be given
LEAST_HELD, LEAST_SHARE = 200, 0.1  # few gaps are copied until a fold holds so many entries, or this share
SCORED_ENTRIES = 4000  # held-out entries a fold; more are hidden, but their fills are not needed
FACTORED_ENTRIES = 1200  # of those, how many are worth factoring a mask of their own for their variances
PROBES = 4  # draws for the variances of shallow gaps, most of which is known exactly
ERROR = 0.05  # of a held-out fill, in deviations
# A refit stops here, since later sweeps hardly change its fills. Small data settles more slowly.
ROUGH_TOL, ROUGH_TOL_IF_SMALL, ROUGH_SWEEPS = 0.06, 5e-3, 30
WELL_OBSERVED = 0.8  # of the entries; with fewer, a refit goes on for longer


@dataclass(frozen=True)
class Fold:
    """X is the fit's `samples` with the entries `held` hidden too, for which a refit has `proposals`."""

    proposer: Proposer
    samples: Array
    X: Array
    held: Array
    truth: Array
    proposals: Proposals

    @property
    def shallow(self) -> bool:
        return bool(self.proposals.depth.mean() < MOSTLY_SHALLOW)

    @property
    def shared_holes(self) -> bool:
        """Whether the held-out entries are deep or few holes, in the same place in most samples."""
        anywhere = self.held.sum(axis=0) > 0
        few = _independent_gaps(anywhere[None]) <= FEW_PLACES
        return (few or not self.shallow) and self.held.mean(axis=0)[anywhere].mean() > 1 / 2

    @property
    def on_dead_lines(self) -> bool:
        """Whether most held-out entries lie on lines that no sample shows, of which BFCM knows nothing."""
        dead = dead_lines(np.count_nonzero(~np.isnan(self.X), axis=0) > 0)
        return bool(self.shared_holes and self.held[:, dead].sum() > self.held.sum() / 2)

    def errors(self) -> Array:
        """The sum of squared errors under each correction alone."""
        return (((self.truth - self.proposals.fill)[:, None] - self.proposals.corrections) ** 2).sum(axis=0)

    def split(self, count: int) -> list[tuple[Proposals, Array]]:
        """The proposals and the truth, dealt into `count` groups of whole gaps."""
        group = label_gaps(self.held)[0][self.held] % count
        return [(self.proposals.at(group == n), self.truth[group == n]) for n in range(count)]

    def measured(self, gaussian: KroneckerGaussian, fills: Array, seed: int) -> tuple[Array, ...]:
        """For enough held-out entries: their numbers in the fit, truths, `fills`, deviations and traits."""
        masks = Holes(np.isnan(self.X)).label
        chosen = masks <= masks[: _enough(self.held, FACTORED_ENTRIES)].max()
        if self.shallow and not chosen.all():
            solver, chosen = Solver(gaussian), np.ones(len(masks), dtype=bool)
            variance = sampled_variance(solver, Completion(self.X), PROBES, seed, solver.tolerance(ERROR))
        else:
            variance = conditional_variance(gaussian, self.X[chosen])
        held, entries = self.held[chosen], chosen[np.nonzero(self.held)[0]]
        size, traits = roughness(gaussian, self.X[chosen], held, self.proposals.depth[entries], ERROR)
        sample, within = np.nonzero(held.reshape(len(held), -1))
        numbers = self.samples[chosen][sample] * held[0].size + within
        return numbers, self.truth[entries], fills[entries], size * np.sqrt(variance[held]), traits


def folds(bfcm: BFCM, X: Array, used: Collection[str], seed: int) -> Iterator[Fold]:
    """Refits of `bfcm` and the corrections, until the held-out gaps are enough to judge by."""
    rng = np.random.default_rng(seed)
    enough = max(AMPLE_SAMPLES, AMPLE_ENTRIES // X[0].size, int(REFITTED_SHARE * len(X)))
    refitted = rng.permutation(len(X))[:enough]
    X = X[refitted]
    gaps = np.isnan(X)
    taken, judged = np.zeros(X.shape, dtype=bool), 0.0
    rough = clone(bfcm).set_params(
        tol=max(bfcm.tol, _rough_tol(gaps)), max_iter=min(bfcm.max_iter, ROUGH_SWEEPS)
    )
    most, proposer = int(np.clip(ENTRIES_REFITTED // X.size, FOLDS, MOST_FOLDS)), None
    for n in range(most):
        if gaps.mean() < FEW_GAPS:
            held = typical_gaps(X.shape, rng) & ~gaps
        else:
            held = hold_out(gaps, rng, avoid=taken, least=min(round(LEAST_SHARE * X.size), LEAST_HELD))
        taken |= held
        hidden = np.where(held, np.nan, X)
        with warnings.catch_warnings(action="ignore"):  # the fit to all entries has had its say
            base = rough.fit_screened(hidden).gaussian_
        proposer = Proposer.fit(base, hidden, used, seed, proposer if X.size >= SMALL else None)
        samples = np.roll(np.arange(len(X)), n * len(X) // most)
        samples = samples[: _enough(held[samples], SCORED_ENTRIES)]
        hidden, held = hidden[samples], held[samples]
        proposals = proposer.propose(hidden, ERROR).at(held[np.isnan(hidden)])
        yield (fold := Fold(proposer, refitted[samples], hidden, held, X[samples][held], proposals))
        judged += _independent_gaps(held) * (fold.shallow and not fold.shared_holes)
        if judged >= ENOUGH_GAPS:
            return


def choose(folds: list[Fold], parts: Collection[str], bounds: Array) -> tuple[Array, str]:
    """The weights, and the name of the Gaussian whose own fills were best."""
    groups = [group for fold in folds for group in fold.split(ceil(FOLDS / len(folds)))]
    shared_holes, on_dead_lines = np.all([(fold.shared_holes, fold.on_dead_lines) for fold in folds], axis=0)
    weights = fit_bounded_weights(groups, bounds, shared_holes, cautious=not on_dead_lines)
    errors = dict(zip(CORRECTIONS, np.sum([fold.errors() for fold in folds], axis=0), strict=True))
    return weights, COSINE if "cosine" in parts and errors["cosine"] < errors["spectrum"] else LEARNED


def judge(
    folds: list[Fold], weights: Array, gaussian: KroneckerGaussian, bounds: Array, seed: int
) -> tuple[Calibration, Array, Array, Array]:
    """The calibration, the entries that it rests on, their fills with their intervals, and their folds.

    The refits' errors are set against the final Gaussian's variances, from which a refit's can be far.
    """
    rows = [fold.measured(gaussian, blend(fold.proposals, weights).clip(*bounds), seed) for fold in folds]
    entries, truth, fills, deviations, traits = map(np.concatenate, zip(*rows, strict=True))
    shared_holes = all(fold.shared_holes for fold in folds)
    distinct, places = len(np.unique(entries)), entries % gaussian.mean.size
    calibration = calibrate(fills - truth, deviations, traits, distinct, shared_holes, places)
    reach = calibration.half_width() * calibration.deviations(deviations, traits)
    numbers = np.repeat(np.arange(len(rows)), [len(row[0]) for row in rows])
    return calibration, entries, np.clip([fills, fills - reach, fills + reach], *bounds), numbers


def _rough_tol(gaps: Array) -> float:
    """Where much is missing, each sweep gains little. Stopping early would then misjudge the variances."""
    tol = ROUGH_TOL if gaps.size >= SMALL else ROUGH_TOL_IF_SMALL
    return tol * min((1 - gaps.mean()) / WELL_OBSERVED, 1) ** 3


def _independent_gaps(held: Array) -> float:
    """How many gaps of equal size `held` is worth."""
    return held.sum() / gap_sizes(held)[held].mean()


def _enough(held: Array, entries: int) -> int:
    """How many of the first samples hold so many entries."""
    return int(np.searchsorted(held.sum(axis=sample_axes(held)).cumsum(), entries)) + 1
