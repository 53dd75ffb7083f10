"""A child process that runs tasks one at a time, so that a hang or a crash costs one task and nothing else.

Neither Snakemake nor dask can end a single task that overruns, which is why this exists.
"""

from __future__ import annotations

import atexit
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

# Tasks run side by side, one a core. A task that also spread out would overfill the cores.
ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "GOTO", "MKL", "NUMEXPR", "NUMBA")
} | {"VECLIB_MAXIMUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}

POLL_SECONDS = 0.2  # how soon a wait notices that the run is ending
ENDINGS = (signal.SIGINT, signal.SIGTERM)
TIDY_UP = signal.SIGUSR1  # asks a sandbox to remove its half-written files and end
SECONDS_TO_TIDY_UP = 1
ATTEMPTS = 2  # a process can be killed through no fault of its task
ALLOCATIONS_A_COLLECTION = 200_000  # at Python's default, the collector takes a quarter of the time to import

stopping = threading.Event()  # set when the user or a batch system interrupts the run


class Stopped(Exception):
    """The run was interrupted. That is no failure of the task."""


class Lost(NamedTuple):
    """A task that gave no answer."""

    status: str
    reason: str


class Setup(NamedTuple):
    """What the tasks of one job share."""

    recipe: bytes  # the pickle of a function that returns the function to apply to each task
    folder: str | None = None  # where to work
    log: str | None = None  # the file that takes what the tasks print


class Sandbox:
    """The process starts with the first task, and is replaced if it is lost."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._tenant: str | None = None
        self._setup: Setup | None = None
        atexit.register(self.stop)

    def run(self, tenant: str, setup: Setup, task: bytes, time_limit: float) -> bytes | Lost:
        """The pickled answer to a pickled task. Tasks of different tenants never share a process."""
        if tenant != self._tenant:
            self.stop()
            self._tenant = tenant
        for _ in range(ATTEMPTS):
            if stopping.is_set():
                raise Stopped
            try:
                return self._attempt(setup, task, time_limit)
            except (EOFError, OSError):
                ending = self.stop()
        return Lost("failed", f"its worker process died ({ending})")

    def stop(self) -> str:
        """End the process and any that its task started, and say how it ended."""
        process, self._process, self._setup = self._process, None, None
        if process is None:
            return "it never started"
        with suppress(ProcessLookupError, PermissionError):  # all have ended; macOS says it the second way
            os.killpg(process.pid, signal.SIGKILL)
        code = process.wait()
        self._pipe.close()
        if code == -signal.SIGKILL:
            return "killed, perhaps for lack of memory"
        return f"exit code {code}" if code >= 0 else str(signal.strsignal(-code))

    def _start(self) -> None:
        self._pipe, theirs = Pipe()
        libraries = os.environ.get("KRONBENCH_PYTHONPATH")  # from the workflow's conda environment
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(os.getpid())]
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD | ({"PYTHONPATH": libraries} if libraries else {}),
                process_group=0,
            )

    def _attempt(self, setup: Setup, task: bytes, time_limit: float) -> bytes | Lost:
        if self._process is None:
            self._start()
        if setup != self._setup:
            self._setup = None
            self._pipe.send(("setup", tuple(setup)))
            self._answers_within(float("inf"))  # imports are no part of a task's time
            if problem := self._pipe.recv():
                return Lost("failed", problem)
            self._setup = setup
        self._pipe.send(("task", task))
        if self._answers_within(time_limit):
            return self._pipe.recv_bytes()
        self.stop()
        return Lost("timeout", f"it passed the time limit of {time_limit:g} s (`time_limit`)")

    def _answers_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._pipe.poll(POLL_SECONDS):
            if stopping.is_set() and self._process:
                self._process.send_signal(TIDY_UP)
                self._pipe.poll(SECONDS_TO_TIDY_UP)
                self.stop()
                raise Stopped
            if time.monotonic() > deadline:
                return False
        return True


def _end_with(parent: int) -> None:
    """Die once the parent is gone, as after `kill -9`, even in the middle of a task."""
    while os.getppid() == parent:
        time.sleep(POLL_SECONDS)
    os.kill(os.getpid(), TIDY_UP)
    time.sleep(SECONDS_TO_TIDY_UP)
    os.killpg(os.getpid(), signal.SIGKILL)


def _enter(setup: Setup) -> None:
    if setup.folder:
        os.chdir(setup.folder)
    if setup.log:
        with open(setup.log, "ab") as log:  # noqa: PTH123
            os.dup2(log.fileno(), sys.stdout.fileno())
            os.dup2(log.fileno(), sys.stderr.fileno())


def _leave_endings_to_the_parent(pipe: Connection) -> None:
    """A batch system signals every process of a run, which must not look like a crash of the task.

    A process that the task starts gets the usual signals back, so that the task can end it. It also loses the
    pipe, since the parent learns of our death from the pipe's closing.
    """

    def in_a_fork() -> None:
        pipe.close()
        for number in ENDINGS:
            signal.signal(number, signal.SIG_DFL)

    for number in ENDINGS:
        signal.signal(number, lambda *_: None)  # unlike SIG_IGN, a handler does not pass to other programs
    os.set_inheritable(pipe.fileno(), False)
    os.register_at_fork(after_in_child=in_a_fork)


def _serve(pipe: Connection, parent: int) -> None:
    _leave_endings_to_the_parent(pipe)
    signal.signal(TIDY_UP, signal.default_int_handler)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    gc.set_threshold(ALLOCATIONS_A_COLLECTION)
    while True:
        kind, message = pipe.recv()
        if kind == "setup":
            try:
                _enter(setup := Setup(*message))
                work, answer = pickle.loads(setup.recipe)(), None
            except Exception as error:
                answer = f"its worker could not load it: {type(error).__name__}: {error}"
        else:
            with warnings.catch_warnings():  # or a warning would reach only the first job's log
                answer = work(pickle.loads(message))
        sys.stdout.flush()
        pipe.send(answer)


if __name__ == "__main__":
    with suppress(EOFError, KeyboardInterrupt):  # the parent has gone, or has asked us to end
        _serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
    os.killpg(os.getpid(), signal.SIGKILL)
