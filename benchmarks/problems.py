"""The fixed problems behind every figure."""

import os
from argparse import Namespace
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import h5py
import numpy as np
from scipy.io import loadmat

import kronbench
from benchmarks.table import Unavailable

ROOT = Path(__file__).resolve().parents[1]
PATTERNS = ("random", "fixed", "block")
SAMPLES = {"orl": 50, "yale": 50, "usps": 2000, "wind": 234}
WIND = "other/irish_wind.npy"


def mirror() -> Path:
    """KRONBENCH_MIRROR if it names a folder, or else where the workflow puts its downloads."""
    named = os.environ.get("KRONBENCH_MIRROR")
    return Path(named).resolve() if named and Path(named).is_dir() else ROOT / "data"


def find(file: str, study: str = "papers") -> Path:
    if not (mirror() / file).exists():
        raise Unavailable(
            f"{mirror() / file} is absent. Set KRONBENCH_MIRROR, or run "
            f"`snakemake download --cores 1 --configfile config/{study}.yaml`."
        )
    return mirror() / file


@cache
def load(name: str) -> np.ndarray:
    """Every matrix of a data set, as (sample, row, column) in its stored units."""
    match name:
        case "orl_full":
            return kronbench.read_matrices(find("orl/att_faces.zip"))["matrices"].to_numpy().astype(float)
        case "orl":  # halved, near the BFCM paper's 50 x 40
            return load("orl_full").reshape(-1, 56, 2, 46, 2).mean(axis=(2, 4))
        case "yale":
            return loadmat(find("yale/Yale_64x64.mat"))["fea"].reshape(-1, 64, 64).mT.astype(float)
        case "usps":
            with h5py.File(find("usps/usps.h5"), locking=False) as file:
                return file["train/data"][:].reshape(-1, 16, 16).astype(float)
        case "wind":
            return np.load(find(WIND))
    raise KeyError(name)


def rectangle(rows: int, cols: int) -> tuple[int, int]:
    """The size of a hole: the BFCM paper's 20 x 12 of 50 x 40."""
    return round(0.4 * rows), round(0.3 * cols)


def hide(matrices: np.ndarray, count: int, pattern: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw matrices, scaled to a mean entry variance of 1: whole, and with NaN in about a tenth."""
    rng = np.random.RandomState(seed)  # its stream is the same in every version of NumPy
    truth = matrices[rng.permutation(len(matrices))[:count]]
    truth = (truth - truth.mean()) / np.sqrt(truth.var(axis=0).mean())
    _, rows, cols = truth.shape
    if pattern == "block":  # off centre, so that a face's other half is seen
        (height, width), top, left = rectangle(rows, cols), round(0.3 * rows), round(0.12 * cols)
        hidden = np.zeros((rows, cols), dtype=bool)
        hidden[top : top + height, left : left + width] = True
    else:
        hidden = rng.random_sample({"random": truth.shape, "fixed": (rows, cols)}[pattern]) < 0.1
    return truth, np.where(hidden, np.nan, truth)


def imputation_case(name: str, pattern: str, options: Namespace) -> tuple[np.ndarray, np.ndarray]:
    if options.small:
        return hide(load(name)[:, :16, :14], 12, pattern, options.seed)
    return hide(load(name), SAMPLES[name], pattern, options.seed)


def selected(names: list[str], options: Namespace) -> list[str]:
    if not (mirror() / WIND).exists():  # the one set that cannot be downloaded
        print(f"\nThe wind cases are left out: {WIND} is absent. config/README.md describes it.")
        names = [name for name in names if not name.startswith("wind")]
    chosen = [name for name in names if options.cases in name]
    if not chosen:
        raise Unavailable(f"--cases {options.cases!r} is in none of: {', '.join(names)}")
    return chosen


def imputation_cases(options: Namespace) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The name, the truth and the observed matrices of each of the 12 cases."""
    for case in selected([f"{name} {pattern}" for name in SAMPLES for pattern in PATTERNS], options):
        name, pattern = case.split()
        yield case, *imputation_case(name, pattern, options)


def scatter(truth: np.ndarray, share: float, seed: int) -> np.ndarray:
    return np.where(np.random.default_rng(seed).random(truth.shape) < share, np.nan, truth)


def occlude(truth: np.ndarray, seed: int) -> np.ndarray:
    """Hide a rectangle at a different place in each matrix."""
    rng, observed = np.random.default_rng(seed), truth.copy()
    _, rows, cols = truth.shape
    height, width = rectangle(rows, cols)
    for matrix in observed:
        top, left = rng.integers(rows - height + 1), rng.integers(cols - width + 1)
        matrix[top : top + height, left : left + width] = np.nan
    return observed


def smooth_correlation(side: int) -> np.ndarray:
    return 0.9 ** np.abs(np.arange(side) - np.arange(side)[:, None])


def simulate(count: int, side: int, share: float, seed: int) -> np.ndarray:
    """Smooth, noisy matrices with a share missing, made one at a time so as to need no other memory."""
    rng, root = np.random.default_rng(seed), np.linalg.cholesky(smooth_correlation(side))
    observed = np.empty((count, side, side))
    for matrix in observed:
        matrix[:] = root @ rng.normal(size=matrix.shape) @ root.T + rng.normal(scale=0.1, size=matrix.shape)
        matrix[rng.random(matrix.shape) < share] = np.nan
    return observed


def image_correlation(size: int) -> np.ndarray:
    """An ill-conditioned input for the graphical lasso: the correlation of ORL's first rows, of 112."""
    return np.corrcoef(load("orl_full")[:, :size].transpose(1, 0, 2).reshape(size, -1))
