"""Time beside the peers, in one process and on one thread."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np

import kroncov
from benchmarks import peers, problems
from benchmarks.measure import MB, allocated, seconds
from benchmarks.products import ideal_seconds
from benchmarks.table import Table, Target

TOL = 1e-5


def bfcm_impute(observed: np.ndarray) -> np.ndarray:
    return kroncov.BFCM().fit(observed).impute(observed)


def adaptive_impute(observed: np.ndarray) -> np.ndarray:
    return kroncov.AdaptiveKronecker().fit(observed).impute(observed)


def imputation(options: Namespace) -> Iterator[Target]:
    cases = {name: observed for name, _, observed in problems.imputation_cases(options)}
    table = Table(
        {"case": "", "Tucker s": ".3f", "BFCM / Tucker": ".2f", "Adaptive / Tucker": ".2f"}
        | {"BFCM MB": ".1f", "Tucker MB": ".1f", "share of multiply rate": ".0%"}
    )
    ratios = []
    for (name, observed), ideal in zip(cases.items(), ideal_seconds(list(cases.values())), strict=True):
        works = partial(bfcm_impute, observed), partial(peers.tucker_impute, observed)
        bfcm, tucker = (seconds(work, options.repeats) for work in works)
        ratios.append((bfcm / tucker, seconds(partial(adaptive_impute, observed), options.repeats) / tucker))
        table.row(name, tucker, *ratios[-1], *(allocated(work) / MB for work in works), ideal / bfcm)
    of_bfcm, of_adaptive = np.transpose(ratios)
    yield Target("BFCM over Tucker, geometric mean", geometric_mean(of_bfcm), at_most=1.5)
    yield Target("BFCM over Tucker, largest", max(of_bfcm), at_most=3)
    yield Target("Adaptive over Tucker, geometric mean", geometric_mean(of_adaptive), at_most=2)


def violation(S: np.ndarray, Q: np.ndarray, alpha: float) -> float:
    """Of the optimality conditions, measured apart from the solver and as glassofast.R does."""
    gradient = np.linalg.inv(Q) - S
    return float(np.where(Q == 0, abs(gradient) - alpha, abs(gradient - alpha * np.sign(Q))).max())


def lasso(options: Namespace) -> Iterator[Target]:
    S = problems.image_correlation(40 if options.small else 112)
    table = Table(
        {"alpha": "g", "ours s": ".4f", "glassoFast s": ".3f", "ratio": ".3f"}
        | {"our violation": ".1e", "its violation": ".1e", "our MB": ".1f"}
    )
    ratios, violations = [], []
    for alpha in (0.1, 0.01):
        work = partial(kroncov.graphical_lasso, S, alpha, tol=TOL)
        violations.append(violation(S, work().precision, alpha))
        ours = seconds(work, options.repeats)
        theirs, their_violation = peers.glassofast(S, alpha, TOL, options.repeats)
        ratios.append(ours / theirs)
        table.row(alpha, ours, theirs, ratios[-1], violations[-1], their_violation, allocated(work) / MB)
    yield Target("Largest ratio", max(ratios), at_most=1)
    yield Target("Largest violation", max(violations), at_most=TOL)


def bilinear(options: Namespace) -> Iterator[Target]:
    table = Table(
        {"ORL images": "", "TwoDPPCA s": ".3f", "Tucker s": ".3f", "ratio": ".2f"}
        | {"TwoDPPCA MB": ".1f", "Tucker MB": ".1f"}
    )
    ratios = []
    for name in ("orl", "orl_full"):
        faces = problems.load(name)[: 20 if options.small else None]
        works = partial(kroncov.TwoDPPCA((10, 10)).fit, faces), partial(peers.tucker, faces, [10, 10])
        ours, theirs = (seconds(work, options.repeats) for work in works)
        ratios.append(ours / theirs)
        size = "{} of {} x {}".format(*faces.shape)
        table.row(size, ours, theirs, ratios[-1], *(allocated(work) / MB for work in works))
    yield Target("Largest ratio", max(ratios), at_most=1)
