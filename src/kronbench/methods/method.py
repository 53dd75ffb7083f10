"""One config entry, and the estimators that it stands for."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from kronbench.errors import UserError
from kronbench.methods.loading import load_class, require_parameters, source_file

Setting = dict[str, Any]

# The kinds of data, as an entry's `takes` names them and as a skip's reason words them.
KINDS = {
    "series": "a series",
    "matrices": "a stack of matrices",
    "arrays": "samples with more than two axes",
    "field": "a field",
}
_ANSWERS = ("impute", "transform", "score", "predict", "outlier_scores")


def kind_of(shape: tuple[int, ...]) -> str:
    """The kind of data whose samples have this shape. A sample of a series is one step of its channels."""
    return {1: "series", 2: "matrices"}.get(len(shape), "arrays")


def _check_values(model: Any) -> None:
    """scikit-learn and kroncov look at their parameters' values as `fit` begins, before they look at data."""
    if type(model).__module__.partition(".")[0] not in ("sklearn", "kroncov"):
        return
    try:
        model.fit(None, None)
    except Exception as error:
        if isinstance(error, TypeError) and isinstance(error, ValueError):  # only a bad parameter is both
            raise


@dataclass(frozen=True)
class Method:
    """A method's name and entry. It holds plain data and imports its class late, so it pickles."""

    name: str
    entry: Mapping[str, Any]
    base_dir: Path

    @classmethod
    def from_config(cls, name: str, entry: Mapping[str, Any], base_dir: str | Path) -> Method:
        return cls(name, dict(entry), Path(base_dir).absolute())

    @property
    def label(self) -> str:
        return self.entry.get("label", self.name)

    @property
    def origin(self) -> str:
        return self.entry.get("origin", "user")

    @property
    def source_file(self) -> Path | None:
        return source_file(self.entry["class"], self.base_dir)

    @property
    def params(self) -> Setting:
        return dict(self.entry.get("params", {}))

    @property
    def grid(self) -> dict[str, list[Any]]:
        return dict(self.entry.get("grid", {}))

    @property
    def estimator_class(self) -> type:
        return load_class(self.entry["class"], self.base_dir)

    @property
    def absent(self) -> str | None:
        """Why an optional method cannot run here, if it cannot."""
        package = self.entry.get("requires")
        if package and find_spec(package) is None:
            return f"{package} is not installed; add it with `pip install {package}`"
        return None

    def refuses(self, shape: tuple[int, ...]) -> str | None:
        """Why it cannot take samples of this shape, if it cannot."""
        # A class that asks for a sample's `shape` was written for stacks, unless its entry says otherwise.
        usual = (
            ["matrices", "arrays"] if self.takes("shape") and not self.takes("period") else list(KINDS)[:3]
        )
        kinds, limit = self.entry.get("takes", usual), self.entry.get("max_entries")
        if kind_of(shape) not in kinds:
            taken = " or ".join(KINDS[kind] for kind in kinds)
            return f"it takes {taken}, not {KINDS[kind_of(shape)]}"
        if limit and prod(shape) > limit:
            allowed = f"methods.{self.name}.max_entries allows {limit}"
            return f"too slow on samples of {prod(shape)} entries; {allowed}"
        return None

    def within(self, experiment: str) -> Method:
        """This method with one experiment's overrides applied. A parameter set there leaves the grid."""
        own = self.entry.get("experiments", {}).get(experiment, {})
        params = own.get("params", {})
        grid = {key: values for key, values in self.grid.items() if key not in params} | own.get("grid", {})
        return replace(self, entry={**self.entry, **own, "params": self.params | params, "grid": grid})

    def settings(self, without: str | None = None) -> list[Setting]:
        """Every point of the grid; one empty setting if there is none."""
        keys = sorted(self.grid.keys() - {without})
        return [dict(zip(keys, point, strict=True)) for point in product(*(self.grid[key] for key in keys))]

    def takes(self, parameter: str) -> bool:
        return parameter in inspect.signature(self.estimator_class).parameters

    def offers(self, name: str) -> bool:
        return hasattr(self.estimator_class, name)

    def build(self, setting: Setting, shape: tuple[int, ...], seed: int, **hints: Any) -> Any:
        """A fresh estimator for flattened samples of this shape. It gets those `hints` that it names."""
        layout = {"shape": tuple(shape)} | {key: value for key, value in hints.items() if value is not None}
        implied = {"random_state": seed, "keep_empty_features": True}
        implied = {key: value for key, value in implied.items() if self.takes(key)}
        return self._construct(self.entry["class"], implied | self.params | setting, layout)

    def check(self) -> None:
        """Raise a `UserError`, with a suggestion, if the class or any of its parameters is wrong."""
        if self.absent:
            return
        try:
            if not self.offers("fit") or not (any(map(self.offers, _ANSWERS)) or self._leaves_covariance()):
                raise UserError(
                    f"{self.entry['class']} needs `fit`, and one of {', '.join(_ANSWERS)}, or a "
                    "`covariance_` or `precision_` once fitted."
                )
            for variant in [self, *map(self.within, self.entry.get("experiments", {}))]:
                for setting in variant.settings():
                    _check_values(variant.build(setting, (2, 2), seed=0, period=24))
        except (TypeError, ValueError) as error:
            raise UserError(f"methods.{self.name}: {error}") from error

    def _leaves_covariance(self) -> bool:
        """That shows only after a fit. A class that fails on made-up samples is not refused for it."""
        import numpy as np

        try:
            model = self.build(self.settings()[0], (2, 2), seed=0)
            model.fit(np.random.default_rng(0).normal(size=(20, 4)))
        except Exception:
            return True
        return hasattr(model, "covariance_") or hasattr(model, "precision_")

    def _construct(self, path: str, params: Setting, layout: Setting) -> Any:
        """What a wrapper does not take of the data's `layout` goes on to the estimators inside it."""
        cls = load_class(path, self.base_dir)
        known = inspect.signature(cls).parameters
        require_parameters(cls.__name__, params, known)
        own = {key: value for key, value in layout.items() if key in known}
        rest = {key: value for key, value in layout.items() if key not in known}
        return cls(**own | {key: self._argument(value, rest) for key, value in params.items()})

    def _argument(self, value: Any, layout: Setting) -> Any:
        """YAML has neither estimators nor tuples: `{class, params}` and a list of numbers stand for them."""
        if isinstance(value, Mapping) and "class" in value:
            return self._construct(value["class"], value.get("params", {}), layout)
        if isinstance(value, list) and all(isinstance(item, int | float) for item in value):
            return tuple(value)
        return value
