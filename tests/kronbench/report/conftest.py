"""Made-up studies, stored as the workflow stores them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

from kronbench.report import build
from kronbench.report.study import Study
from kronbench.store.results import COLUMNS, Exhibit, write_exhibits, write_scores

CONFIG = yaml.safe_load((Path(__file__).parents[3] / "config/config.yaml").read_text())
MATRICES = ("sample", "row", "col")
STATIONS = ["Valentia", "_Birr $1 & $2", "<Cork>", "Malin"]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]


class Draft:
    """A study in the making. Every cell has ten times as many training samples as test samples."""

    def __init__(self):
        self.rows, self.exhibits, self.rng = [], [], np.random.default_rng(0)
        self.datasets = {}  # their entries in the config

    def score(self, where, method, metric, values, **params):
        for split, value in enumerate(values):
            for name, number in {metric: value, "overlap": 0.1}.items():
                self.rows.append((*where, method, split, name, number, "ok", "", params))
        return self

    def around(self, where, method, metric, mean, splits=4, **params):
        values = mean * (1 + 0.02 * self.rng.standard_normal(splits))
        return self.score(where, method, metric, values, **params)

    def lose(self, where, method, split, status="failed", reason="It broke.", **params):
        self.rows.append((*where, method, split, "mse", np.nan, status, reason, params))
        return self

    def show(self, where, method, params, **arrays):
        data = xr.Dataset(arrays, {"row": STATIONS, "col": MONTHS})
        self.exhibits.append(Exhibit(where[0], where[1], method, where[2], 0, params, data))

    def everything(self, dataset, methods, splits=4):
        """All four experiments, in which each method is worse than the one before."""
        for rank, method in enumerate(methods, start=1):
            self._imputation(dataset, method, rank / 10, splits)
            self._structure(dataset, method, rank / 10, splits)
            for experiment, condition, metrics in (
                ("recognition", "r=6", ["error", "error_best_rank"]),
                ("single_image", "single", ["accuracy"]),
            ):
                where = (experiment, dataset, condition)
                level = 1 - rank / 10 if experiment == "single_image" else rank / 10
                for metric in [*metrics, "fit_seconds", "straddling_duplicates"]:
                    self.around(where, method, metric, level, splits)
                for q in (1, 4):
                    self.around(
                        where, method, f"{metrics[0]}_at_rank", level, splits, rank=[q, q], dimension=q * q
                    )
        return self

    def _imputation(self, dataset, method, level, splits):
        where = ("imputation", dataset, "random")
        for metric in ("mse", "crps", "coverage", "fit_seconds"):
            self.around(where, method, metric, level, splits)
        for step in (1, 5):
            self.around(where, method, "calibration", step / 10, splits, level=step / 10)
            self.around((*where[:2], "missing_share"), method, "mse", level * step, splits, share=step / 10)
            self.around((*where[:2], "sample_count"), method, "mse", level / step, splits, samples=10 * step)
        truth = self.rng.random((2, 4, 6))
        pictures = {"truth": truth, "damaged": np.where(truth > 0.8, np.nan, truth), "restored": truth}
        self.show(where, method, {}, **{name: (MATRICES, each) for name, each in pictures.items()})

    def _structure(self, dataset, method, level, splits):
        for samples in (10, 30):
            where = ("structure", dataset, "likelihood")
            for metric, mean in (("log_likelihood", -level), ("fit_seconds", level)):
                self.around(where, method, metric, mean, splits, **{"class": "all"}, samples=samples)
            self.around((*where[:2], "recovery"), method, "row_error", level, splits, samples=samples)
        factors, graphs = {}, {}
        for side, size in (("row", 4), ("col", 6)):
            chain = np.eye(size) - 0.4 * (np.eye(size, k=1) + np.eye(size, k=-1))
            factors[f"{side}_covariance"] = ((side, f"{side}2"), np.linalg.inv(chain))
            factors[f"{side}_pairs"] = (("relation", "end"), [[0, 2], [0, 3]])
            factors[f"{side}_correlations"] = ("relation", [0.5, -0.1])
            graphs[f"{side}_precision"] = (("rho", side, f"{side}2"), [chain, np.eye(size)])
        examples = (MATRICES, self.rng.random((2, 4, 6)))
        self.show(
            ("structure", dataset, "covariance"), method, {"class": "all"}, examples=examples, **factors
        )
        self.show(("structure", dataset, "sparsity"), method, {"class": "all"}, rho=[0.0, 4.0], **graphs)

    def provenance(self):
        origins = {"bfcm_map": "paper", "ppca": "paper", "twodppca": "paper", "adaptivekronecker": "ours"}
        about = {"credit": "Made up", "shape": [20, 4, 6], "classes": 2, "sha256": "0" * 64, "absent": None}
        return {
            "study": "made <up>",
            "seed": 7,
            "config": CONFIG | {"datasets": self.datasets},
            "versions": {"kronbench": "0.1.0"},
            "methods": {
                row[3]: {"label": row[3], "origin": origins.get(row[3], "user")} for row in self.rows
            },
            "datasets": {row[1]: {"label": row[1], **about} for row in self.rows},
        }

    def study(self):
        return Study(pd.DataFrame(self.rows, columns=COLUMNS), self.exhibits, self.provenance())

    def build(self, folder, cores=1):
        write_scores(pd.DataFrame(self.rows, columns=COLUMNS), folder / "scores.csv")
        write_exhibits(self.exhibits, folder / "exhibits.h5")
        (folder / "provenance.json").write_text(json.dumps(self.provenance()))
        build(folder, cores)
        return folder


@pytest.fixture
def draft():
    return Draft()


@pytest.fixture(scope="session")
def odd_names():
    """A user's data set and method, named to upset HTML, LaTeX, spreadsheets, file systems and matplotlib."""
    return '=wind/<b>"é" & $x^$', "_my <img src=x> $\\bad$ 100%"


@pytest.fixture(scope="session")
def whole_report(tmp_path_factory, odd_names):
    """Every experiment on a user's labelled data, with a cell of each status."""
    dataset, method = odd_names
    draft = Draft().everything(dataset, ["bfcm_map", "adaptivekronecker", method, "ppca"])
    draft.lose(("imputation", dataset, "random"), "ppca", 4, "failed", "<script>alert(1)</script>")
    draft.lose(("recognition", dataset, "r=6"), method, 4, "timeout", "It passed 60 s.")
    draft.lose(("imputation", "ar", ""), "ppca", 0, "skipped", "Put your copy in data/ar/.")
    return draft.build(tmp_path_factory.mktemp("report"), cores=2)
