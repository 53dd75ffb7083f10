from kronbench.config.resources import (
    fit_minutes,
    fit_threads,
    memory,
    minutes,
    time_to_give_up,
)
from kronbench.controller.run import Run

study_run = Run(workflow, config)
study = study_run.study

RESULTS = study.folder
DATA = f"{RESULTS}/work/data/{{dataset}}.h5"
WORK = f"{RESULTS}/work/{{experiment}}/{{dataset}}"
LOGS = f"{RESULTS}/logs"
FIT = f"{WORK}/fits/{{method}}.h5"
FITS = [FIT.format(**wildcards) for wildcards in study.fits]

# With a dask cluster, a fit job only hands out tasks. It stays here, so that one engine submits the work.
ON_DASK_CLUSTER = study.options["scheduler"] != "local"


wildcard_constraints:
    experiment="|".join(study.experiments),
    dataset=r"[\w-]+",
    method=r"[\w-]+",
    source=r"[\w-]+",


def threads_of_fit(wildcards):
    # Locally and with dask, the job's tasks queue for workers that all the jobs share.
    if ON_DASK_CLUSTER or study_run.is_local:
        return 1
    return fit_threads(study_run.placed(DATA.format(**wildcards)))


def limits(threads, resources):
    """Only a job that Snakemake submitted has a wall time."""
    seconds = time_to_give_up(resources.runtime, resources.attempt)
    return {"threads": threads, "wall_time": seconds if workflow.remote_exec else None}
