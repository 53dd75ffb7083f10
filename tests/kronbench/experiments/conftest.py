from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

from kronbench.experiments import load_experiment
from kronbench.experiments.base import MATRICES
from kronbench.methods import Method

CONFIG = Path(__file__).parents[3] / "config"
QUICKSTART = yaml.safe_load((CONFIG / "config.yaml").read_text())["experiments"]
SHIPPED = yaml.safe_load((CONFIG / "methods.yaml").read_text(encoding="utf-8"))["methods"]


@pytest.fixture
def experiment():
    """An experiment with the quickstart's settings, but for one split and those given."""

    def make(name, seed=0, **settings):
        return load_experiment(name)(QUICKSTART[name] | {"splits": 1} | settings, seed)

    return make


@pytest.fixture
def method(tmp_path):
    """A shipped method by its key, a class by its import path, or the class `Mine` of some source."""

    def make(what, **entry):
        if "\n" in what:
            (tmp_path / "mine.py").write_text("import numpy as np\n" + what)
            what = "mine.py:Mine"
        return Method.from_config(what, SHIPPED.get(what, {"class": what}) | entry, tmp_path)

    return make


@pytest.fixture
def dataset():
    """Smooth 7 x 5 matrices around one pattern a class."""

    def make(classes=4, each=10, spread=0.3, labelled=True):
        rng, label = np.random.default_rng(0), np.repeat(np.arange(classes), each)
        noise = rng.standard_normal((len(label), 7, 5)).cumsum(axis=1).cumsum(axis=2) / 3
        matrices = 100 + 20 * (rng.standard_normal((classes, 7, 5))[label] + spread * noise)
        data = xr.Dataset({"matrices": (MATRICES, matrices)})
        return data.assign(label=("sample", [f"class {k}" for k in label])) if labelled else data

    return make


class Outcome:
    """One cell taken through every stage."""

    def __init__(self, experiment, data, method, cell=None):
        cell, common = cell or experiment.cells(data)[0], experiment.common(data)
        self.given, self.hidden = experiment.prepare(data, cell)
        self.results = {
            part: experiment.fit(common, self.given, cell, method, part)
            for part in experiment.parts(common, cell, method)
        }
        self.exhibit = experiment.exhibit(self.hidden, cell, self.results)
        self.scores = defaultdict(list)
        for score in experiment.evaluate(self.hidden, cell, self.results):
            self.scores[score.metric].append(score)

    def __getitem__(self, metric):
        (score,) = self.scores[metric]
        return score.value


@pytest.fixture
def run():
    return Outcome
