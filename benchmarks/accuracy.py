"""Error on the hidden entries of the 12 cases, and the coverage of the intervals."""

import time
from argparse import Namespace
from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

import kroncov
from benchmarks import peers, problems
from benchmarks.table import Table, Target
from kroncov.models.adaptive import PARTS

# Mean squared errors to compare with, on seed 0: the best of biharmonic and Navier-Stokes inpainting,
# KNNImputer and masked Tucker; and a plain NumPy implementation of BFCM's EM.
REFERENCES = {
    "orl random": (0.0523, 0.0480),
    "orl fixed": (0.0518, 0.0462),
    "orl block": (0.7013, 0.4811),
    "yale random": (0.0130, 0.0126),
    "yale fixed": (0.0120, 0.0116),
    "yale block": (0.4265, 0.3241),
    "usps random": (0.1422, 0.1356),
    "usps fixed": (0.1255, 0.1227),
    "usps block": (0.7454, 0.6449),
    "wind random": (0.3423, 0.1377),
    "wind fixed": (0.3025, 0.1159),
    "wind block": (0.4690, 0.1154),
}

PLACES = 8  # of the shared block, in each data set


class Score(NamedTuple):
    error: float
    coverage: float  # of the 90% intervals
    seconds: float  # to fit and impute


def error(model: Any, truth: np.ndarray, observed: np.ndarray) -> float:
    return float(np.mean((model.fit(observed).impute(observed) - truth)[np.isnan(observed)] ** 2))


def score(model: Any, truth: np.ndarray, observed: np.ndarray) -> Score:
    hidden = np.isnan(observed)
    start = time.process_time()
    squared_error = error(model, truth, observed)
    seconds = time.process_time() - start
    low, high = model.impute_interval(observed)
    covered = ((low <= truth) & (truth <= high))[hidden]
    return Score(squared_error, float(covered.mean()), seconds)


def peer_error(truth: np.ndarray, observed: np.ndarray) -> float:
    """The best of the peers that are installed with us, for seeds that have no reference."""
    hidden = np.isnan(observed)
    return min(float(np.mean((filled - truth)[hidden] ** 2)) for filled in peers.imputations(observed))


def accuracy(options: Namespace) -> Iterator[Target]:
    cases = list(problems.imputation_cases(options))
    referenced = options.seed == 0 and not options.small
    for model in (kroncov.BFCM(), kroncov.AdaptiveKronecker()):  # warm up
        model.fit(problems.simulate(10, 8, 0.1, 0))
    table = Table(
        {
            "case": "",
            "BFCM": ".4f",
            "/ plain EM": ".3f",
            "covers": ".1%",
            "Adaptive": ".4f",
            "/ best peer": ".3f",
        }
        | {"/ BFCM": ".3f", "it covers": ".1%", "time / BFCM": ".1f"}
    )
    rows = []
    for name, truth, observed in cases:
        peer, plain = REFERENCES[name] if referenced else (peer_error(truth, observed), np.nan)
        bfcm, adaptive = (
            score(model, truth, observed) for model in (kroncov.BFCM(), kroncov.AdaptiveKronecker())
        )
        rows.append(
            (
                bfcm.error / plain,
                adaptive.error / peer,
                adaptive.error / bfcm.error,
                adaptive.coverage,
                adaptive.seconds / bfcm.seconds,
            )
        )
        table.row(name, bfcm.error, rows[-1][0], bfcm.coverage, adaptive.error, *rows[-1][1:])

    over_plain, over_peer, over_bfcm, coverage, slowdown = np.transpose(rows)
    if referenced:
        yield Target("BFCM over plain EM, largest", over_plain.max(), at_most=1.05)
    yield Target("Adaptive over the best peer, largest", over_peer.max(), at_most=0.88)
    yield Target("Adaptive over BFCM, geometric mean", geometric_mean(over_bfcm), at_most=0.92)
    yield Target("Adaptive over BFCM, largest", over_bfcm.max(), at_most=1.02)
    yield Target("Adaptive's lowest coverage", coverage.min(), at_least=0.86)
    yield Target("Adaptive's highest coverage", coverage.max(), at_most=0.94)
    yield Target("Adaptive's time over BFCM's, largest", slowdown.max(), at_most=15)


def blocks(options: Namespace) -> Iterator[Target]:
    """AdaptiveKronecker beside BFCM, with a block that all samples share at several random places."""
    table = Table(
        {"data": ""} | dict.fromkeys(["/ BFCM", "at worst"], ".3f") | {"covers": ".1%", "at least": ".1%"}
    )
    rng, ratios, coverage = np.random.default_rng(options.seed), [], []
    for name in problems.selected(list(problems.SAMPLES), options):
        truth, _ = problems.imputation_case(name, "block", options)
        for _ in range(places := 2 if options.small else PLACES):
            observed = truth + problems.occlude(np.zeros_like(truth[:1]), int(rng.integers(2**31)))
            adaptive = score(kroncov.AdaptiveKronecker(), truth, observed)
            ratios.append(adaptive.error / error(kroncov.BFCM(), truth, observed))
            coverage.append(adaptive.coverage)
        own_ratios, own_coverage = ratios[-places:], coverage[-places:]
        table.row(name, geometric_mean(own_ratios), max(own_ratios), np.mean(own_coverage), min(own_coverage))
    yield Target("Adaptive over BFCM, largest", max(ratios), at_most=1.02)
    yield Target("Adaptive's lowest coverage", min(coverage), at_least=0.86)


def ablation(options: Namespace) -> Iterator[Target]:
    """Geometric means of the error over BFCM's, with each part of AdaptiveKronecker left out in turn."""
    variants = {"all parts": ()} | {f"without {part}": (part,) for part in PARTS if "scales" not in part}
    variants["without cosine"] += ("cosine_scales",)
    variants["without either scales"] = ("scales", "cosine_scales")
    cases = list(problems.imputation_cases(options))
    plain = [error(kroncov.BFCM(), *case[1:]) for case in cases]
    groups = [_group(name) for name, *_ in cases]
    table = Table({"error / BFCM's": ""} | dict.fromkeys([*groups, "all", "worst"], ".3f"))
    for name, dropped in variants.items():
        model = kroncov.AdaptiveKronecker(parts=tuple(part for part in PARTS if part not in dropped))
        ratios = np.divide([error(model, *case[1:]) for case in cases], plain)
        means = [geometric_mean(ratios[np.equal(groups, group)]) for group in dict.fromkeys(groups)]
        table.row(name, *means, geometric_mean(ratios), ratios.max())
    yield from ()


def _group(case: str) -> str:
    data, pattern = case.split()
    kind = {"orl": "faces", "yale": "faces", "usps": "digits"}.get(data)
    return f"{kind}, {'block' if pattern == 'block' else 'scattered'}" if kind else data
