"""Tiny studies for the tests of the workflow, run through Snakemake or, faster, stage by stage in process."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module
from json import loads
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import psutil
import yaml

from kronbench.config import layers
from kronbench.config.study import Study
from kronbench.stages import Job
from kronbench.store.results import read_scores

ROOT = Path(__file__).parents[1]
SPLITS = 4
SCORES = "results/tiny/scores.csv"
IMPUTATION = {"conditions": ["random"], "missing_shares": [], "sample_counts": [], "splits": SPLITS}

# It notes each cell that it is fitted on. A file `trouble` beside it says what goes wrong in the third cell.
PROBE = """
import os, pathlib, signal, time
import numpy as np

HERE = pathlib.Path(__file__).parent


class Probe:
    def __init__(self, random_state=0, noise=0.1):
        self.cell, self.noise = str(random_state), noise

    def fit(self, X):
        with open(HERE / "calls", "a") as calls:
            print(self.cell, file=calls)
        cells = list(dict.fromkeys((HERE / "calls").read_text().split()))
        troubled = (HERE / "trouble").exists() and cells.index(self.cell) == 2
        self.trouble = (HERE / "trouble").read_text() if troubled else ""
        if self.trouble == "raise":
            raise ArithmeticError("no luck")
        if self.trouble.endswith("once"):
            (HERE / "trouble").unlink()
        if self.trouble.startswith("die"):
            os.kill(os.getpid(), signal.SIGKILL)
        if self.trouble.startswith("hang"):
            (HERE / "hanging").write_text(f"{os.getpid()} {os.getppid()}")
            time.sleep(600)
        return self

    def impute(self, X):
        fill = np.nan if self.trouble == "nan" else self.noise * np.random.rand(*X.shape)
        return np.where(np.isnan(X), fill, X)
"""


def matrices(seed=0):
    steps = np.random.default_rng(seed).normal(size=(24, 6, 5))
    return steps.cumsum(axis=1).cumsum(axis=2)


@contextmanager
def serving(files):
    """The address of a web server on loopback. `files` maps a name to its bytes, or to (bytes, length).

    A list stands for the answers to successive requests, where a dict is a refusal with those headers.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if (file := files.get(unquote(self.path[1:]))) is None:
                return self.send_error(404)
            file = file.pop(0) if isinstance(file, list) else file
            if isinstance(file, dict):
                self.send_response(file.pop("status"))
                for header in file.items():
                    self.send_header(*header)
                return self.end_headers()
            body, length = file if isinstance(file, tuple) else (file, len(file))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def write_study(folder, selected=("probe",), **config):
    """A study of one small data set, with the `selected` methods in the imputation experiment."""
    folder.mkdir(exist_ok=True)
    if not (folder / "data.npz").exists():
        np.savez(folder / "data.npz", x=matrices(), label=np.arange(24) % 3)
        (folder / "probe.py").write_text(PROBE)
    config = {
        "study": "tiny",
        "run": ["imputation"],
        "datasets": {"own": "data.npz"},
        "methods": {"probe": "probe.py:Probe"} if "probe" in selected else {},
        "experiments": {"imputation": IMPUTATION | {"datasets": ["own"], "methods": list(selected)}},
    } | config
    (folder / "kronbench.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    return folder


def calls(folder):
    return (folder / "calls").read_text().split() if (folder / "calls").exists() else []


def command(*arguments):
    return [sys.executable, "-m", "kronbench.cli", "run", *map(str, arguments)]


def snakemake(folder, *arguments, fails=False, env=None):
    """What the run printed. Nothing that a user does wrong may show a traceback."""
    done = subprocess.run(
        command(*arguments),
        cwd=folder,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert bool(done.returncode) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


@contextmanager
def running(folder, *command):
    """A process in the background. It and all that it started end with the block."""
    with (folder / "background.log").open("a") as log:
        # If the tests themselves run in the background, their shell has had them ignore Ctrl-C.
        interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        process = subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, start_new_session=True, preexec_fn=interruptible
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def outputs_planned(folder, *arguments, env=None):
    """The names of the files that a run would make."""
    lines = re.findall(r"^ +output: (.*)", snakemake(folder, "--dry-run", *arguments, env=env), re.MULTILINE)
    return {Path(path).name for line in lines for path in line.split(", ")}


def run_stage(stage, spec, inputs, outputs, options=None, threads=1):
    job = Job(loads(spec), list(map(Path, inputs)), list(map(Path, outputs)), options or {}, threads)
    import_module(f"kronbench.stages.{stage}").run(job)


def run_stages(threads=1, **overrides):
    """The study in the current folder, up to its scores."""
    study = Study(layers.load(overrides=overrides))
    work, made = Path(study.folder, "work"), []
    for key in study.present:
        made.append(work / f"{key}.h5")
        run_stage("normalise", study.normalise_spec({"dataset": key}), [], made[-1:])
    for problem in study.problems:
        here = work / problem["experiment"] / problem["dataset"]
        given, hidden = here / "given.h5", here / "hidden.h5"
        data = work / f"{problem['dataset']}.h5"
        run_stage("prepare", study.experiment_spec("prepare", problem), [data], [given, hidden])
        fits = {key: here / "fits" / f"{key}.h5" for key in study.methods_of(problem)}
        for key, fit in fits.items():
            run_stage(
                "fit", study.fit_spec(problem | {"method": key}), [given], [fit], study.options, threads
            )
        made.append(here / "evaluation.h5")
        run_stage("evaluate", study.experiment_spec("evaluate", problem), [hidden, *fits.values()], made[-1:])
    outputs = [Path(study.folder, name) for name in ("scores.csv", "exhibits.h5", "provenance.json")]
    run_stage("summarise", study.summarise_spec(), made, outputs, study.options)
    return read_scores(outputs[0])


_CLEAN_SCORES = {}


def clean_scores(folder, monkeypatch):
    """The scores of the study in `folder`, from an untroubled run of a copy. Equal studies run once."""
    files = [folder / "kronbench.yaml", *sorted(folder.glob("*.py")), *sorted(folder.glob("*.np[yz]"))]
    study = tuple(file.read_bytes() for file in files)
    if study not in _CLEAN_SCORES:
        copy = folder.with_name(f"{folder.name}-clean")
        traces = shutil.ignore_patterns("results", "trouble", "calls", ".snakemake")
        with monkeypatch.context() as patch:
            patch.chdir(shutil.copytree(folder, copy, ignore=traces))
            _CLEAN_SCORES[study] = run_stages()
    return _CLEAN_SCORES[study].copy()


def assert_same_scores(found, expected):
    found, expected = (
        scores[~scores["metric"].str.endswith("_seconds")].reset_index(drop=True)
        for scores in (found, expected)
    )
    assert (expected["status"] == "ok").any()
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
