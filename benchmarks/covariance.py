"""KroneckerCovariance on real data and on large samples, and BFCM's graphs and posterior."""

import time
from argparse import Namespace
from collections.abc import Iterator

import h5py
import numpy as np

from benchmarks import problems
from benchmarks.measure import MB, in_fresh_process, peak_resident
from benchmarks.table import Table, Target
from kronbench.data.simulated import sparse
from kronbench.experiments.estimates import edge_f1, graph_of
from kronbench.methods.covariance import LedoitWolf
from kroncov import BFCM, KroneckerCovariance

SETS = ["usps 1", "usps 3", "usps 8", "orl", "wind"]
SIZES = (5, 10, 30, 100, 300)
LEAST_F1 = {5: 0.72, 10: 0.92, 50: 0.92}
SIDES = (20, 15)


def matrices(name: str) -> np.ndarray:
    """In units of an entry's mean variance."""
    stack, _, digit = name.partition(" ")
    X = problems.load(stack)
    if digit:
        with h5py.File(problems.find("usps/usps.h5"), locking=False) as file:
            X = X[file["train/target"][:] == int(digit)]
    return (X - X.mean()) / np.sqrt(X.var(axis=0).mean())


def held_out(X: np.ndarray, size: int, seed: int) -> list[tuple[float, float]]:
    """For each model, its nats an entry on a quarter of X, and the seconds of its fit to `size` others."""
    flat, found = X.reshape(len(X), -1)[np.random.RandomState(seed).permutation(len(X))], []
    test, train = np.split(flat, [len(X) // 4])
    for model in (KroneckerCovariance(shape=X.shape[1:]), BFCM(shape=X.shape[1:]), LedoitWolf()):
        start = time.process_time()
        model.fit(train[:size])
        duration = time.process_time() - start
        found.append((model.score(test) / X[0].size, duration))
    return found


def covariance(options: Namespace) -> Iterator[Target]:
    columns = {"data": "", "samples": "d", "ours": ".2f", "BFCM": ".2f", "Ledoit-Wolf": ".2f"}
    table, leads, ratios = Table(columns | {"time over BFCM's": ".1f"}), [], []
    for name in problems.selected(SETS, options):
        X = matrices(name)
        held_out(X, SIZES[0], options.seed)  # to warm up
        for size in SIZES[:1] if options.small else SIZES:
            scores, times = np.mean([held_out(X, size, options.seed + n) for n in range(3)], axis=0).T
            leads.append(scores[0] - scores[1:].max())
            ratios.append(times[0] / times[1])
            table.row(name, min(size, len(X) - len(X) // 4), *scores, ratios[-1])
    yield Target("Least lead over the better rival, in nats an entry", min(leads), at_least=0)
    yield Target("Time over BFCM's, in the geometric mean", np.exp(np.mean(np.log(ratios))), at_most=10)


def fit_large(count: int, side: int, seed: int) -> tuple[float, float]:
    X, start = problems.simulate(count, side, 0, seed), time.process_time()
    model = KroneckerCovariance().fit(X)
    duration = time.process_time() - start
    model.score(X), model.whiten(X)
    return duration, peak_resident()


def covariance_size(options: Namespace) -> Iterator[Target]:
    inputs = [(5, 32), (100, 4), (1000, 4)] if options.small else [(50, 256), (500, 16), (5000, 16)]
    table, costs = Table({"input": "", "seconds": ".1f", "peak MB": ".0f"}), []
    for count, side in inputs:
        costs.append(in_fresh_process(fit_large, count, side, options.seed))
        table.row(f"{count} of {side} x {side}", costs[-1][0], costs[-1][1] / MB)
    yield Target("Peak MB on the largest samples", costs[0][1] / MB, at_most=1000)
    yield Target("Time for 10 times the samples", costs[2][0] / costs[1][0], at_most=12)


def correlations(covariances: np.ndarray) -> np.ndarray:
    deviations = np.sqrt(np.diagonal(covariances, 0, -2, -1))
    first, second = np.triu_indices(deviations.shape[-1], 1)
    return covariances[..., first, second] / deviations[..., first] / deviations[..., second]


def graphs(options: Namespace) -> Iterator[Target]:
    rngs = [np.random.default_rng([options.seed, n]) for n in range(1 if options.small else 10)]
    for count, least in LEAST_F1.items():
        scores = [
            edge_f1(found != 0, graph_of(np.linalg.inv(truth)))
            for X, truths in (sparse(count, rng, *SIDES) for rng in rngs)
            for found, truth in zip(BFCM(rho="auto").fit(X).precisions_, truths, strict=True)
        ]
        yield Target(f"Edge F1 with {count} samples", np.mean(scores), at_least=least)
    covered = []
    for X, truths in (sparse(20, rng, *SIDES) for rng in rngs):
        for drawn, truth in zip(BFCM().fit(X).sample_covariances(X, 400), truths, strict=True):
            low, high = np.quantile(correlations(drawn), [0.05, 0.95], axis=0)
            covered += list((low < correlations(truth)) & (correlations(truth) < high))
    yield Target("Coverage of the correlations' 90% intervals", np.mean(covered), at_least=0.85, at_most=0.95)
