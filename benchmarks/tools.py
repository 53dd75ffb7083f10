"""Robust, the test of separability, and the classifier."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.ndimage import median_filter
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import average_precision_score

import kroncov
from benchmarks import problems
from benchmarks.measure import seconds
from benchmarks.table import Table, Target

LEAST_PRECISION = {"orl spikes": 0.985, "orl hot": 0.99, "usps spikes": 0.90, "wind spikes": 0.91}
LEVEL = 0.05
TRAINING_DIGITS = 300


def damage(clean: np.ndarray, kind: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """1% of the entries moved by 1 to 3 deviations: either way anywhere, or up at the same "hot" places."""
    rng, shape = np.random.RandomState(seed + 1), clean.shape[kind == "hot" :]
    bad, sizes = rng.random_sample(shape) < 0.01, rng.uniform(1, 3, shape) * clean.std()
    signs = 1 if kind == "hot" else rng.choice([-1, 1], shape)
    return clean + bad * signs * sizes, np.broadcast_to(bad, clean.shape)


def scores(X: np.ndarray) -> np.ndarray:
    return kroncov.Robust(kroncov.BFCM()).fit(X).outlier_scores(X)


def fill_error(model, X: np.ndarray, clean: np.ndarray, seed: int) -> float:
    observed = problems.scatter(X, 0.1, seed)
    return float(np.mean((model.fit(observed).impute(observed) - clean)[np.isnan(observed)] ** 2))


def detection(options: Namespace) -> Iterator[Target]:
    table = Table(
        {"case": "", "Robust": ".3f", "median filter": ".3f", "clean flagged": ".3%"}
        | {"fill / clean fill": ".2f", "time / BFCM": ".1f"}
    )
    rows, targets, robust = [], [], kroncov.Robust(kroncov.BFCM())
    for case in problems.selected(list(LEAST_PRECISION), options):
        name, kind = case.split()
        clean, _ = problems.imputation_case(name, "random", options)
        X, bad = damage(clean, kind, options.seed)
        filtered = np.abs(X - median_filter(X, (1, 3, 3)))
        ours, theirs = (average_precision_score(bad.ravel(), each.ravel()) for each in (scores(X), filtered))
        flagged = robust.fit(clean).outliers(clean).mean()
        fill = fill_error(robust, X, clean, options.seed) / fill_error(
            kroncov.BFCM(), clean, clean, options.seed
        )
        slow, quick = (seconds(partial(work, X), options.repeats) for work in (scores, kroncov.BFCM().fit))
        rows.append((flagged, fill, slow / quick))
        table.row(case, ours, theirs, *rows[-1])
        targets.append(Target(f"Average precision, {case}", ours, at_least=LEAST_PRECISION[case]))
    flagged, fill, slowdown = np.max(rows, axis=0)
    yield from targets
    yield Target("Share of clean entries flagged, largest", flagged, at_most=0.002)
    yield Target("Fill's error over that from clean data, largest", fill, at_most=1.15)
    yield Target("Time over BFCM's, largest", slowdown, at_most=6)


def sum_of_products(count: int, terms: int, rng: np.random.Generator) -> np.ndarray:
    """Gaussian matrices of 6 x 5 whose covariance has so many random Kronecker terms."""
    rows, cols = rng.normal(size=(terms, 1, 6, 6)), rng.normal(size=(terms, 1, 5, 5))
    return (rows @ rng.normal(size=(terms, count, 6, 5)) @ cols).sum(axis=0)


def separability(options: Namespace) -> Iterator[Target]:
    table = Table({"samples": "d", "rejected, one term": ".1%", "rejected, two terms": ".1%"})
    rng, draws, shares = np.random.default_rng(options.seed), 10 if options.small else 500, []
    for count in (40, 15):
        pvalues = [
            [kroncov.separability_test(sum_of_products(count, terms, rng)).pvalue for _ in range(draws)]
            for terms in (1, 2)
        ]
        shares.append(np.less_equal(pvalues, LEVEL).mean(axis=1))
        table.row(count, *shares[-1])
    levels, powers = np.transpose(shares)
    yield Target("Least share rejected with one term", levels.min(), at_least=0.02)
    yield Target("Greatest share rejected with one term", levels.max(), at_most=0.08)
    yield Target("Least share rejected with two", powers.min(), at_least=0.8)


def classifier(options: Namespace) -> Iterator[Target]:
    X, y = load_digits(return_X_y=True)
    models = {
        "KroneckerClassifier": kroncov.KroneckerClassifier(shape=(8, 8)),
        "its Kronecker part": kroncov.KroneckerClassifier(low_rank=0.0, shrinkage=0.0, shape=(8, 8)),
        "shrinkage LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    }
    table, accuracies = Table({"model": "", "accuracy": ".1%"}), []
    for name, model in models.items():
        model.fit(X[:TRAINING_DIGITS], y[:TRAINING_DIGITS])
        accuracies.append(model.score(X[TRAINING_DIGITS:], y[TRAINING_DIGITS:]))
        table.row(name, accuracies[-1])
    yield Target("Accuracy less that of shrinkage LDA", accuracies[0] - accuracies[-1], at_least=-0.01)
