"""Which lines of an axis depend on each other directly: tests of the partial correlations, and their table.

The penalty that predicts best keeps far too many edges. So the lasso only proposes, and tests decide.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from kroncov.glasso import graphical_lasso
from kroncov.typing import Array

FALSE_DISCOVERIES = 0.1  # the expected share of false edges among those kept
PROPOSED = 3.0  # the lasso's threshold, in standard errors of a correlation
MOST_ROUNDS = 20


def z_scores(S: Array, graph: Array, lines: float) -> Array:
    """The size of Fisher's z for each pair, given the neighbours of one of them, averaged over the two.

    S is a covariance from so many independent `lines`. Conditioning on a few neighbours, and not on all other
    positions, leaves the tests their power when lines are few.
    """
    z = np.zeros(S.shape)
    for i, near in enumerate(map(np.flatnonzero, graph)):
        inverse = np.linalg.inv(S[np.ix_(near, near)])
        slopes = inverse @ S[near]
        covariances, variances = S[i] - S[i, near] @ slopes, S.diagonal() - (S[near] * slopes).sum(axis=0)
        explained, far = np.zeros(len(S)), ~graph[i] & (np.arange(len(S)) != i)  # of the variance of i
        explained[near] = slopes[:, i] ** 2 / inverse.diagonal()
        explained[far] = covariances[far] ** 2 / variances[far]
        odds = explained / (covariances[i] - explained * far)  # r^2 / (1 - r^2)
        z[i] = np.arcsinh(np.sqrt(odds)) * np.sqrt(np.maximum(lines - (len(near) - graph[i]) - 3, 0))
    return (z + z.T) / 2


def proposing_penalty(S: Array, lines: float) -> float:
    """The graphical lasso's alpha."""
    return PROPOSED * S.diagonal().mean() / np.sqrt(lines)


def choose_graph(S: Array, lines: float) -> Array:
    """From the lasso's edges: drop those that fail their test, add each position's best other, and repeat."""
    graph = graphical_lasso(S, proposing_penalty(S, lines)).precision != 0
    np.fill_diagonal(graph, False)
    pairs = np.triu_indices(len(S), 1)
    for _ in range(MOST_ROUNDS if len(S) > 1 else 0):
        z, passed = z_scores(S, graph, lines), np.zeros_like(graph)
        passed[pairs] = false_discovery_control(2 * ndtr(-z[pairs])) <= FALSE_DISCOVERIES
        best = np.eye(len(S), dtype=bool)[np.where(graph, 0, z).argmax(axis=1)]
        before, graph = graph, (passed | passed.T) & (graph | best | best.T)
        if np.array_equal(graph, before):
            break
    return graph


def edge_table(covariance: Array, precision: Array, lines: float, labels: Sequence[Any]) -> Any:
    import pandas as pd

    graph = (precision != 0) & ~np.eye(len(precision), dtype=bool)
    first, second = np.nonzero(np.triu(graph))
    partial = -precision[first, second] / np.sqrt(precision[first, first] * precision[second, second])
    z = z_scores(covariance, graph, lines)[first, second]
    ends = {"first": np.asarray(labels)[first], "second": np.asarray(labels)[second]}
    table = pd.DataFrame(ends | {"partial_correlation": partial, "z": z, "p_value": 2 * ndtr(-z)})
    return table.sort_values("z", ascending=False, kind="stable", ignore_index=True)
