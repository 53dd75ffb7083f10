"""The jobs of a study: which there are, and what each is told.

A job's `spec` is all that its result depends on besides its input files, the digest of its code included.
Snakemake reruns a job when its spec changes.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from kronbench.config.code import code_of, folder_of, located
from kronbench.config.datasets import Dataset
from kronbench.config.layers import Config
from kronbench.config.paths import DATA, PACKAGE, files_in, slug
from kronbench.config.portable import portable
from kronbench.config.schema import defaults
from kronbench.config.selection import settings_for
from kronbench.config.sources import digest, reached_from
from kronbench.data.mask import Mask
from kronbench.errors import UserError
from kronbench.methods import Method
from kronbench.methods.function import Function
from kronbench.metrics import favours_higher
from kronbench.seeds import seed_for

Wildcards = Mapping[str, str]
_WORDING = ("label", "origin", "about", "cite")
# Code that a fit imports, but which only says where it runs, or reads files that it never sees.
_NO_PART_OF_A_FIT = [PACKAGE / name for name in ("cluster", "formats", "stages/progress.py")]
_FILES = {
    "normalise": "data/{dataset}.h5",
    "prepare": "{experiment}/{dataset}/given.h5",
    "fit": "{experiment}/{dataset}/fits/{method}.h5",
    "evaluate": "{experiment}/{dataset}/evaluation.h5",
}


def _spec(stage: str, code: Iterable[Path] = (), **fields: Any) -> str:
    files: Iterable[Path] = reached_from(f"kronbench.stages.{stage}").union(code)
    if stage == "fit":
        files = [file for file in files if not any(map(file.is_relative_to, _NO_PART_OF_A_FIT))]
    return json.dumps({**fields, "code": digest(files)}, sort_keys=True)


class Study:
    """`datasets` and `methods` hold those that some experiment uses, by the slug that names their files."""

    def __init__(self, config: Config) -> None:
        self.config, values = config, config.values
        self.options = {key: values[key] for key in defaults()}
        self.values = {key: value for key, value in values.items() if key not in self.options}
        self.folder = f"results/{values['study']}"
        self.experiments = {name: values["experiments"][name] for name in values["run"]}
        used = [name for each in self.experiments.values() for name in each["datasets"]]
        self.settings = {
            (name, slug(dataset)): settings_for(values, name, dataset)
            for name, experiment in self.experiments.items()
            for dataset in experiment["datasets"]
        }
        self.datasets = {slug(name): Dataset.from_config(config, name) for name in used}
        self.methods = {
            slug(name): Method.from_config(name, values["methods"][name], config.folders["methods", name])
            for name in self._used("methods")
        }
        self.present = [key for key, dataset in self.datasets.items() if not dataset.absent]
        self.downloads = {
            file.source: file.download for key in self.present for file in self.datasets[key].downloaded
        }
        self.portable = portable(config)

    def _used(self, key: str) -> list[str]:
        return list(dict.fromkeys(name for each in self.settings.values() for name in each.get(key, [])))

    def _defined(self, section: str, names: Iterable[str]) -> dict[str, dict[str, Any]]:
        """The entries of those of these masks or metrics that have one: the built-in ones need none."""
        return {name: located(self.config, section, name) for name in names if name in self.values[section]}

    def check_methods(self) -> None:
        """Load every method, mask and metric, so that a mistake in one stops the run before its first job."""

        def check_metric(name: str, entry: Mapping[str, Any]) -> None:
            try:
                function = Function.from_config(entry)
                function.check(["truth", "fill"], ["std", "where"])
                if "better" not in self.values["metrics"][name] and favours_higher(function):
                    raise UserError(
                        "it scores a perfect fill higher than a poor one, so the worst method would rank "
                        "first. Add `better: higher` to its entry."
                    )
            except UserError as error:
                raise UserError(f"metrics.{name}: {error}") from error

        scored = [each["scored"] for each in self.settings.values() if "scored" in each]
        checks = [method.check for method in self.methods.values()]
        checks += [
            Mask(*each).check for each in self._defined("masks", [*self._used("conditions"), *scored]).items()
        ]
        checks += [
            partial(check_metric, *each) for each in self._defined("metrics", self._used("metrics")).items()
        ]
        problems = []
        for check in checks:
            try:
                check()
            except UserError as error:
                problems.append(str(error))
        if problems:
            raise UserError("\n".join(problems))

    @cached_property
    def problems(self) -> list[dict[str, str]]:
        """The wildcards of each experiment on each of its data sets."""
        return [
            {"experiment": name, "dataset": key}
            for name, experiment in self.experiments.items()
            for key in map(slug, experiment["datasets"])
            if key in self.present
        ]

    @cached_property
    def fits(self) -> list[dict[str, str]]:
        return [each | {"method": key} for each in self.problems for key in self.methods_of(each)]

    def methods_of(self, wildcards: Wildcards) -> list[str]:
        return sorted(map(slug, self.settings[wildcards["experiment"], wildcards["dataset"]]["methods"]))

    def file_of(self, stage: str, wildcards: Wildcards) -> str:
        return f"{self.folder}/work/{_FILES[stage]}".format(**wildcards)

    def _work(self) -> dict[str, str]:
        """The spec of each job before the summary, by its file."""
        specs = {
            "normalise": [
                (each, self.normalise_spec(each)) for each in ({"dataset": k} for k in self.present)
            ],
            "prepare": [(each, self.experiment_spec("prepare", each)) for each in self.problems],
            "evaluate": [(each, self.experiment_spec("evaluate", each)) for each in self.problems],
            "fit": [(each, self.fit_spec(each)) for each in self.fits],
        }
        return {self.file_of(stage, each): spec for stage, jobs in specs.items() for each, spec in jobs}

    @cached_property
    def planned(self) -> dict[str, str]:
        """Those specs as they were when first asked for. A data file's signature may change later."""
        return self._work()

    def specs(self) -> dict[str, str]:
        """The spec that each HDF5 file should say it was made with."""
        return {f"{self.folder}/exhibits.h5": self.summarise_spec()} | self._work()

    def download_spec(self, wildcards: Wildcards) -> str:
        # Without its code: a checked file stays good, and compute nodes may have no network.
        return json.dumps(self.downloads[wildcards["source"]], sort_keys=True)

    def normalise_spec(self, wildcards: Wildcards) -> str:
        dataset = self.datasets[wildcards["dataset"]]
        entry, reading = dataset.entry, dataset.reading
        if "function" in entry:
            simulation = {key: entry[key] for key in entry.keys() & {"function", "params", "grid"}}
            reading = {"simulation": simulation | {"folder": folder_of(entry, dataset.folder)}}
        return _spec(
            "normalise",
            code_of(entry, dataset.folder),
            dataset=dataset.name,
            reading=reading,
            downloads={f"{DATA}/{file.source}.verified": file.download for file in dataset.downloaded},
            signatures=[file.signature for file in (dataset, dataset.truth) if file],
        )

    def raw_files(self, wildcards: Wildcards) -> list[str]:
        """The receipt of a download. A user's own files are watched through their signature."""
        return [f"{DATA}/{file.source}.verified" for file in self.datasets[wildcards["dataset"]].downloaded]

    def raw_megabytes(self, wildcards: Wildcards) -> float:
        path = self.datasets[wildcards["dataset"]].path
        return (
            sum((path / file).stat().st_size for file in files_in(path)) / 1e6
            if path and path.exists()
            else 0
        )

    def experiment_spec(
        self, stage: str, wildcards: Wildcards, code: Iterable[Path] = (), **fields: Any
    ) -> str:
        experiment, dataset = wildcards["experiment"], self.datasets[wildcards["dataset"]].name
        whole = self.settings[experiment, wildcards["dataset"]]
        settings = {key: whole[key] for key in whole.keys() - {"datasets", "methods", "metrics"}}
        # Only `prepare` runs a mask and only `evaluate` a metric, so a new metric needs no new fit.
        own = {}
        if stage == "prepare" and experiment == "imputation":
            own = settings["masks"] = self._defined("masks", [*whole["conditions"], whole.get("scored", "")])
        if stage == "evaluate" and experiment == "imputation":
            own = settings["own_metrics"] = self._defined("metrics", whole["metrics"])
        if stage == "evaluate":
            fields["methods"] = self.methods_of(wildcards)
        own_code = [code_of(entry, Path(entry.get("folder", ".")).absolute()) for entry in own.values()]
        return _spec(
            stage,
            reached_from(f"kronbench.experiments.{experiment}").union(code, *own_code),
            experiment=experiment,
            dataset=dataset,
            settings=settings,
            seed=seed_for(self.values["seed"], dataset),
            **fields,
        )

    def fit_spec(self, wildcards: Wildcards) -> str:
        method, experiment = self.methods[wildcards["method"]], wildcards["experiment"]
        # Neither its name in the report nor what it does in other experiments can change this fit.
        entry = {key: value for key, value in method.entry.items() if key not in _WORDING}
        if overrides := entry.pop("experiments", {}).get(experiment):
            entry["experiments"] = {experiment: overrides}
        described = {"name": method.name, "entry": entry, "base_dir": folder_of(entry, method.base_dir)}
        code = code_of(entry, method.base_dir)
        return self.experiment_spec("fit", wildcards, code, method=described, absent=method.absent)

    def summarise_spec(self) -> str:
        return _spec(
            "summarise",
            config=self.values,
            methods={
                each.name: {"label": each.label, "origin": each.origin} for each in self.methods.values()
            },
            absent={each.name: each.absent for each in self.datasets.values()},
            portable=self.portable,
            # Snakemake overlooks a change to a job whose file is gone, as it is after that job has failed.
            work=hashlib.sha256(json.dumps(self.planned, sort_keys=True).encode()).hexdigest()[:16],
        )

    def report_spec(self) -> str:
        folder = PACKAGE / "report"
        assets = [folder / file for file in files_in(folder) if "__pycache__" not in file.parts]
        return _spec("report", assets)
