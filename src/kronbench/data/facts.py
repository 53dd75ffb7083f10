"""A first look at a data set, in words."""

import hashlib
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import xarray as xr

from kronbench.data.overview import tick_labels
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.formats.guards import listed, sides

TEST_LEVEL = 0.05


def describe(source: Source, damaged: np.ndarray) -> dict[str, str]:
    """`damaged` is the source's array, with NaN in every gap."""
    data, values = source.data, damaged[source.places >= 0]
    finite = values[np.isfinite(values)]
    gaps, infinite = int(np.isnan(values).sum()), int(np.isinf(values).sum())
    facts = {"read as": data.attrs["read_as"]}
    if source.is_series:
        facts |= {"times": str(source.timeline), "channels": listed(tick_labels(data, "channel"), 40)}
    else:
        facts["shape"] = f"{len(damaged)} samples of {sides(damaged.shape[1:])}, {source.array.dtype}"
    facts["range"] = f"{finite.min():g} to {finite.max():g}" if finite.size else "no finite value"
    facts["missing"] = f"{100 * gaps / values.size:.3g}% ({gaps:,} of {values.size:,} entries)"
    if not source.is_series:
        facts |= {"classes": _classes(data), "duplicates": _duplicates(source.array.to_numpy())}
        named = (str(dim) for dim in source.array.dims[1:] if dim in data.coords)
        facts |= {f"{dim} labels": listed(tick_labels(data, dim), 6) for dim in named}
    return facts | ({"infinite": f"{infinite:,} entries, which no model takes"} if infinite else {})


def separability_facts(source: Source, damaged: np.ndarray) -> dict[str, str]:
    """Whether the samples' covariance is a Kronecker product, by `kroncov.separability_test`."""
    from kroncov import separability_test

    if source.is_series:
        raise UserError(
            f"The test of separability needs independent matrices, but {source.path} is read as a series. "
            "Cut it into matrices, such as one for each day."
        )
    try:
        test = separability_test(damaged, random_state=0)
    except ValueError as error:
        raise UserError(f"{source.path} cannot be tested for separability. {error}") from None
    verdict = "rejected" if test.pvalue <= TEST_LEVEL else "not rejected"
    return {
        "separable": f"{verdict} at the {TEST_LEVEL:.0%} level: "
        f"p-value {test.pvalue:.3g}, statistic {test.statistic:.4g}",
        "departure": f"{test.departure:.3g} (0 is none; "
        "near 1, a second Kronecker term is as large as the first)",
    }


def _classes(data: xr.Dataset) -> str:
    if "label" not in data:
        return "none: the data is unlabelled"
    counts = Counter(data["label"].to_numpy().tolist())
    sizes = " to ".join(map(str, sorted({min(counts.values()), max(counts.values())})))
    spellings = defaultdict(list)
    for label in counts:
        spellings[unicodedata.normalize("NFKC", str(label)).casefold().strip(" .")].append(repr(label))
    alike = listed(" and ".join(group) for group in spellings.values() if group[1:])
    note = f"; spelled nearly alike, but counted apart: {alike}" if alike else ""
    return f"{len(counts)}, with {sizes} samples each: {listed(counts, 6)}{note}"


def _duplicates(matrices: np.ndarray) -> str:
    alike = defaultdict(list)
    for sample, matrix in enumerate(matrices):
        alike[hashlib.sha256(matrix.tobytes()).digest()].append(sample)
    groups = [
        "=".join(map(str, group[:4])) + ("=..." if group[4:] else "") for group in alike.values() if group[1:]
    ]
    return (
        f"{len(matrices) - len(alike)} of {len(matrices)} samples: {listed(groups, 9)}" if groups else "none"
    )
