"""The papers' figures and claims, as `published.yaml` lists them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import numpy as np
import yaml

from kronbench.metrics import METRICS
from kronbench.report.study import Case

_PUBLISHED = yaml.safe_load(files(__package__).joinpath("published.yaml").read_text(encoding="utf-8"))
PAPERS: Mapping[str, Any] = _PUBLISHED["papers"]
EXPERIMENTS: Mapping[str, Any] = _PUBLISHED["experiments"]


@dataclass(frozen=True)
class Claim:
    """`published.yaml` explains the fields. `recheck` is a second metric to try the claim on."""

    number: int
    statement: str
    source: str
    experiment: str
    data: list[str]
    conditions: list[str]
    methods: list[str]
    rivals: list[str]
    params: Mapping[str, Any] = field(default_factory=dict)
    rival_condition: str | None = None
    denied: bool = False
    margin: float = 0.0
    recheck: str | None = None

    @property
    def paper(self) -> str:
        return EXPERIMENTS[self.experiment]["paper"]

    @property
    def metric(self) -> str:
        return EXPERIMENTS[self.experiment]["metric"]


CLAIMS = [Claim(number, **entry) for number, entry in enumerate(_PUBLISHED["claims"], start=1)]


def papers_data(experiment: str, dataset: str) -> Mapping[str, Any]:
    """The paper's entry for a data set of ours. It is empty if the paper did not use that data."""
    entries = EXPERIMENTS.get(experiment, {}).get("data", {}).values()
    return next((entry for entry in entries if dataset in entry["keys"]), {})


def published(case: Case, method: str, metric: str) -> float:
    """The paper's figure in the units of `scores.csv`, or NaN if it has none."""
    if metric != EXPERIMENTS.get(case.experiment, {}).get("metric"):
        return np.nan
    figures = papers_data(case.experiment, case.dataset).get("figures", {})
    return figures.get(case.condition, {}).get(method, np.nan) / METRICS[metric].scale
