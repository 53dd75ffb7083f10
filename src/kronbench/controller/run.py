"""One study in a run of Snakemake, whether its Snakefile is the main one or a module.

Snakemake calls `onstart` and its like only in the main Snakefile, and only if there is work to do. Its logger
has the same events in every case, so a run listens to that.
"""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.logging import logger
from snakemake.utils import update_config
from snakemake_interface_logger_plugins.common import LogEvent

from kronbench.cluster.sandbox import ALLOCATIONS_A_COLLECTION
from kronbench.config import layers
from kronbench.config.resources import note_attempts
from kronbench.config.study import Study
from kronbench.controller import ending, jobs, retries, stale
from kronbench.errors import UserError
from kronbench.store.origin import note_command

_followed: dict[Path, "Run"] = {}  # by their results: Snakemake reads a module again for each `use rule`


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")


def _config_of(workflow: Any, config: Mapping[str, Any]) -> layers.Config:
    """Snakemake merges files by other rules than ours, and forgets their folders, so they are read again."""
    asked = workflow.config_settings
    merged: dict[str, Any] = {}
    named = [Path(file).absolute() for file in workflow.configfiles[len(asked.configfiles) :]]
    for content in [*map(load_configfile, named), asked.overwrite_config]:
        update_config(merged, content)
    files = [*named, *asked.configfiles]
    if config != merged:  # the importing Snakefile has put it together
        retry = {
            key: value for key, value in asked.config.items() if key == "retry"
        }  # as our last lines advise
        return layers.load_mapping({**config, **retry}, files[-1].parent if files else Path.cwd())
    if named and all(named[0].with_name(file.name).is_file() for file in layers.SHIPPED):
        shipped = [named[0].with_name(file.name) for file in layers.SHIPPED]  # as snakedeploy copies them
        return layers.load([file for file in files if file not in shipped], asked.config, shipped)
    return layers.load(files, asked.config)


class Run(logging.Handler):
    """`workflow` and `config` are the Snakefile's own."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        super().__init__()
        gc.set_threshold(ALLOCATIONS_A_COLLECTION)
        atexit.register(gc.freeze)  # or Python spends most of a second on collecting, as it exits
        with _plain_errors():
            self.study = Study(_config_of(workflow, config))
        self._workflow, self._home = workflow, Path.cwd()
        self._rules = {name: workflow.modifier.modify_rulename(name) for name in ("normalise", "fit")}
        self.placed = workflow.modifier.path_modifier.replace_prefix  # a rule's path, under a module's prefix
        self._results = Path(self.placed(f"{self.study.folder}/report.html")).parent
        self._has_started = self._was_refused = False
        self._failed_logs: list[str] = []
        fits = [self.study.file_of("fit", each) for each in self.study.fits]
        self._fits = list(map(self.placed, fits))
        self.retried = {
            fit: retries.retried_failure(self.placed(fit), self.study.options["retry"]) for fit in fits
        }
        if workflow.is_main_process and self._results not in _followed:
            self._follow()

    @property
    def is_local(self) -> bool:
        """Whether this process runs all the jobs. If not, it submits them, or is one that was submitted."""
        return self._workflow.is_main_process and self._workflow.local_exec

    def stage(
        self, name: str, params: Any, inputs: Any, outputs: Any, log: Any, threads: int = 1, **options: Any
    ) -> None:
        """Run a job. In a local run it shares all the cores, and otherwise it has its own `threads`."""
        cores = self._workflow.cores if self.is_local else threads
        jobs.run_job(name, params.spec, inputs, outputs, log[0], self.study.options | options, cores)

    def _follow(self) -> None:
        note_command()
        with _plain_errors(), ending.stale_if_refused(self._results, self._workflow.output_settings.dryrun):
            self.study.check_methods()
        if not _followed:
            atexit.register(_end_all)
        _followed[self._results] = self
        logger.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.RUN_INFO and not self._has_started and self._is_running_jobs():
            self._has_started = True
            with _plain_errors():
                self._start()
        elif event == LogEvent.JOB_ERROR:
            self._failed_logs += vars(record)["log"]
        elif record.levelno >= logging.ERROR and not self._has_started:
            self._was_refused = True  # no job is then pending, though none has run

    def _is_running_jobs(self) -> bool:
        """False for --dry-run, --report, --summary and the like."""
        return self._workflow.execution_settings is not None and not self._workflow.output_settings.dryrun

    def _pending(self) -> set[Path]:
        return {Path(file) for job in self._workflow.dag.needrun_jobs() for file in job.output}

    def _is_current(self, name: str) -> bool | None:
        """Whether this result is up to date, or None if the run did not ask for it or has no plan."""
        if not self._is_running_jobs() or self._workflow.dag is None:
            return None
        if self._results / name in self._pending():
            return False
        asked = {Path(file) for job in self._workflow.dag.jobs for file in job.output}
        return True if self._results / name in asked and not self._was_refused else None

    def _start(self) -> None:
        jobs.stop_on_signals()
        if self._is_current("report.html") is False:  # now, since a run that is killed has no ending
            stale.mark(self._results / "report.html", True)
        retries.note_retries({self.placed(fit): failure for fit, failure in self.retried.items()})
        asked = self._workflow.dag_settings
        forced = {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}
        retries.forget(self._fits, self._fits if asked.forceall or self._rules["fit"] in forced else forced)
        note_attempts(1 + self._workflow.execution_settings.retries)
        if not self._pending().isdisjoint(map(Path, self._fits)):
            jobs.open_cluster(self.study.options)

    def end(self) -> int:
        """Print the last lines, and return our own exit code, or 0."""
        with chdir(self._home):  # under --directory, Snakemake has left it by now
            ending.note_errors(self._failed_logs)
            specs = self.study.specs() if self._is_current("scores.csv") else {}
            placed = {self.placed(path): spec for path, spec in specs.items()}
            first_rule = self._rules["normalise"]
            return ending.say_last(self._results, self._is_current("report.html"), placed, first_rule)


def _end_all() -> None:
    logging.shutdown()  # which ends the line of progress
    codes = [run.end() for run in _followed.values()]
    ending.say_errors()
    if code := next(filter(None, codes), 0):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)  # at exit, `sys.exit` is ignored
