import atexit
import gc
import sys
from contextlib import chdir, contextmanager
from pathlib import Path

from snakemake.logging import logger

from kronbench.cluster.sandbox import ALLOCATIONS_A_COLLECTION
from kronbench.config import layers
from kronbench.config.resources import fit_minutes, fit_threads, memory, minutes, note_attempts, time_to_give_up
from kronbench.config.study import Study
from kronbench.controller import console, ending, jobs, retries, stale
from kronbench.errors import UserError
from kronbench.store.origin import note_command

gc.set_threshold(ALLOCATIONS_A_COLLECTION)
atexit.register(gc.freeze)  # or Python spends most of a second on collecting, as it exits


@contextmanager
def plain_errors():
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")


with plain_errors():
    study = Study(layers.load(workflow.config_settings.configfiles, workflow.config_settings.config))

RESULTS = study.folder
DATA = f"{RESULTS}/work/data/{{dataset}}.h5"
WORK = f"{RESULTS}/work/{{experiment}}/{{dataset}}"
LOGS = f"{RESULTS}/logs"
FIT = f"{WORK}/fits/{{method}}.h5"
FITS = [FIT.format(**wildcards) for wildcards in study.fits]
RETRIED = {fit: retries.retried_failure(fit, study.options["retry"]) for fit in FITS}

# With a dask cluster, a fit job only hands out tasks. It stays here, so that one engine submits the work.
ON_DASK_CLUSTER = study.options["scheduler"] != "local"

refusal = ending.Refusal()


wildcard_constraints:
    experiment="|".join(study.experiments),
    dataset=r"[\w-]+",
    method=r"[\w-]+",
    source=r"[\w-]+",


def is_local_run():
    """Whether this process runs all the jobs. If not, it submits them, or is itself one that was submitted."""
    return workflow.is_main_process and workflow.local_exec


def is_running_jobs():
    """False for --dry-run, --report, --summary and the like."""
    return workflow.execution_settings is not None and not workflow.output_settings.dryrun


def run_stage(stage, params, input, output, log, threads, **options):
    cores = workflow.cores if is_local_run() else threads
    jobs.run_job(stage, params.spec, input, output, log[0], study.options | options, cores)


def is_current(rule):
    """Whether this rule's output is up to date, or None if the run did not ask for it or could not be planned."""
    if not is_running_jobs() or workflow.dag is None:
        return None
    asked, pending = ({job.name for job in each} for each in (workflow.dag.jobs, workflow.dag.needrun_jobs()))
    if rule in pending:
        return False
    return True if rule in asked and not refusal.happened else None


def specs_of_files():
    specs = {DATA.format(dataset=key): study.normalise_spec({"dataset": key}) for key in study.present}
    for stage, name in {"prepare": "given.h5", "evaluate": "evaluation.h5"}.items():
        specs |= {f"{WORK}/{name}".format(**each): study.experiment_spec(stage, each) for each in study.problems}
    specs[f"{RESULTS}/exhibits.h5"] = study.summarise_spec()
    return specs | {FIT.format(**each): study.fit_spec(each) for each in study.fits}


def say_last(folder):
    with chdir(folder):  # under --directory, Snakemake has left it by now
        code = ending.say_last(study, is_current("report"), specs_of_files() if is_current("summarise") else {})
    if code:
        ending.exit_with(code)


def forced():
    """The rules and files that the command line has run again, even if they are up to date."""
    asked = workflow.dag_settings
    return {"fit"} if asked.forceall else {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}


if workflow.is_main_process:
    atexit.register(say_last, Path.cwd())  # also when there is nothing to do
    logger.addHandler(refusal)
    note_command()
    with plain_errors(), ending.stale_if_refused(study, workflow.output_settings.dryrun):
        study.check_methods()
    if not workflow.output_settings.verbose:
        console.quieten(logger, is_running_jobs, show_progress=not workflow.output_settings.quiet)


onstart:
    logger.removeHandler(refusal)
    jobs.stop_on_signals()
    if is_current("report") is False:  # now, since a run that is killed has no ending
        with plain_errors():
            stale.mark(Path(RESULTS, "report.html"), True)
    retries.note_retries(RETRIED)
    retries.forget(FITS, forced())
    note_attempts(1 + workflow.execution_settings.retries)
    if any(job.name == "fit" for job in workflow.dag.needrun_jobs()):
        with plain_errors():
            jobs.open_cluster(study.options)


onerror:
    ending.note_errors(log for job in workflow.scheduler.failed for log in job.log)
