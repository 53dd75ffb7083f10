"""What a stage is told."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from kronbench.experiments import load_experiment

if TYPE_CHECKING:
    from kronbench.experiments.base import Experiment


@dataclass(frozen=True)
class Job:
    """`spec` is what the result depends on. The rest says where and how to run, and changes no result."""

    spec: Mapping[str, Any]
    input: list[Path]
    output: list[Path]
    options: Mapping[str, Any] = field(default_factory=dict)
    cores: int = 1  # how many of its tasks may run at once
    console: TextIO = field(default_factory=lambda: sys.stderr)  # takes a line for each finished task
    log: Path | None = None  # takes what the tasks print

    @property
    def experiment(self) -> Experiment:
        return load_experiment(self.spec["experiment"])(self.spec["settings"], self.spec["seed"])
