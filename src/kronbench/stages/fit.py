"""Run one method on every cell of one experiment and data set. It is the only stage that runs a method."""

import json
import os
import random
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_info

from kronbench.cluster.sandbox import Lost
from kronbench.cluster.tasks import QUEUE_ADDRESS, Tasks, bookkeeping, run_here
from kronbench.experiments.base import Cell, Experiment, Unsuited
from kronbench.methods import Method
from kronbench.seeds import seed_for
from kronbench.stages import Job
from kronbench.stages.progress import Progress
from kronbench.store.bundles import Bundle
from kronbench.store.outcomes import Checkpoints, Outcome, task_key

WELL_BEHAVED = ("kroncov.", "kronbench.", "sklearn.")  # their methods may share a process

Task = tuple[xr.Dataset, Cell, str]


@dataclass(frozen=True)
class Fitter:
    """What every task of the job shares. It goes to each worker once."""

    experiment: Experiment
    method: Method
    common: xr.Dataset

    def __call__(self) -> Callable[[Task], Outcome]:
        """Set a worker up, and return the function that it applies to each task."""
        _ = self.method.estimator_class  # importing it is not part of any task's time
        return partial(self.fit, max((pool["num_threads"] for pool in threadpool_info()), default=1))

    def fit(self, threads: int, task: Task) -> Outcome:
        given, cell, part = task
        # Even a method that takes no `random_state` gives the same numbers on any worker.
        seed = seed_for(self.experiment.seed, cell.name, part)
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            return Outcome(
                "ok", "", threads, self.experiment.fit(self.common, given, cell, self.method, part)
            )
        except Unsuited as reason:
            return Outcome("skipped", str(reason))
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return Outcome("failed", f"{type(error).__name__}: {error}")


def run(job: Job) -> None:
    with Bundle(job.input[0], "given") as given:
        with bookkeeping:
            experiment, method = job.experiment, Method.from_config(**job.spec["method"])
            skipped = given.contents["skipped"] or experiment.unsuited_method(method)
            common = xr.Dataset() if skipped else given["common"]
            cells = [] if skipped else [Cell(**fields) for fields in given.contents["cells"]]
            work = {
                task_key(cell.name, part): (cell, part)
                for cell in cells
                for part in experiment.parts(common, cell, method)
            }
        time_limit = job.options["time_limit"]
        saved = Checkpoints(job.output[0], {**job.spec, "given": given.contents["digest"]}, time_limit)
        pending = [key for key in work if key not in saved.outcomes]
        title = " / ".join([job.spec["experiment"], job.spec["dataset"], method.name])
        progress = Progress(title, len(work), len(work) - len(pending), job.console)

        def arrived(key: str, answer: Any) -> None:
            outcome = Outcome(*answer) if isinstance(answer, Lost) else answer
            saved.add(key, outcome)
            progress.advance(f"{key} {outcome.status} {outcome.reason}".strip())

        given_in = lru_cache(maxsize=1)(given.__getitem__)  # the parts of a cell follow one another

        def load(key: str) -> Task:
            cell, part = work[key]
            return given_in(cell.name), cell, part

        if pending:
            fitter = Fitter(experiment, method, common)
            _run(job, Tasks(fitter, pending, load, arrived, time_limit, _needs_isolation(method)), progress)
    saved.finish(list(work), skipped)


def _needs_isolation(method: Method) -> bool:
    """Unknown code may leave a process changed, by a patch or a setting, so no other job follows it."""
    wraps_others = json.dumps(method.entry).count('"class":') > 1
    is_known = method.source_file is None and method.entry["class"].startswith(WELL_BEHAVED)
    return wraps_others or "requires" in method.entry or not is_known


def _run(job: Job, tasks: Tasks, progress: Progress) -> None:
    if job.options["scheduler"] == "local":
        run_here(tasks, job.cores, job.log, job.options.get("wall_time"))
        return
    with bookkeeping:
        from kronbench.cluster import remote

    address = os.environ.get(QUEUE_ADDRESS, job.options["scheduler"])
    with remote.connect(address, job.options["cluster"].get("tls")) as client:
        remote.run_on(client, tasks, progress.say)
