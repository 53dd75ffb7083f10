"""The experiments: arrays in, scores out. `base` says what the workflow asks of one."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kronbench.experiments.base import Experiment

EXPERIMENTS = {
    "structure": "Structure",
    "imputation": "Imputation",
    "detection": "Detection",
    "single_image": "SingleImage",
    "recognition": "Recognition",
}


def load_experiment(name: str) -> type[Experiment]:
    """The experiment of this name. Only its own module is imported."""
    return getattr(import_module(f"{__name__}.{name}"), EXPERIMENTS[name])
