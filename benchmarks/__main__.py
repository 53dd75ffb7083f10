"""Measure kroncov beside its peers, print Markdown tables, and exit with 1 unless every target holds."""

import argparse
import os
import sys
import traceback
from importlib import import_module

from benchmarks.table import Unavailable

# Name -> the module that has a function of that name, and what it measures.
BENCHMARKS = {
    "imputation": ("speed", "BFCM and AdaptiveKronecker against tensorly's masked Tucker, on the 12 cases"),
    "lasso": ("speed", "graphical_lasso against R's glassoFast (needs Rscript on PATH)"),
    "bilinear": ("speed", "TwoDPPCA against tensorly's Tucker"),
    "masks": ("scaling", "50% missing, 90% missing and a rectangle a sample, against 10% scattered"),
    "growth": ("scaling", "time against samples, side and missing share"),
    "memory": ("scaling", "peak memory on 100 matrices of 512 x 512"),
    "dask": ("parallel", "a 4 GB dask array on two workers of 1 GB"),
    "cores": ("parallel", "a part of the papers study on one core and on two"),
    "studies": ("parallel", "each shipped study from nothing, on two cores"),
    "accuracy": ("accuracy", "error and coverage of BFCM and AdaptiveKronecker, on the 12 cases"),
    "blocks": ("accuracy", "the same, with a block that all samples share in other places"),
    "detection": ("tools", "Robust beside a median filter, and its time"),
    "separability": ("tools", "the level and the power of separability_test"),
    "classifier": ("tools", "KroneckerClassifier beside shrinkage LDA, on scikit-learn's digits"),
    "covariance": ("covariance", "KroneckerCovariance beside BFCM and Ledoit-Wolf, from 5 samples to 300"),
    "covariance_size": ("covariance", "KroneckerCovariance on 50 of 256 x 256, and on 5,000 small ones"),
    "graphs": ("covariance", "the edges that BFCM finds, and the coverage of its posterior"),
    "ablation": ("accuracy", "AdaptiveKronecker with each of its parts left out"),
    "series": ("series", "error and coverage of KroneckerSeries, on eleven sensor tables"),
    "series_ablation": ("series", "KroneckerSeries with each part left out of its blend"),
    "series_speed": ("series", "KroneckerSeries against IterativeImputer, on AQI-36"),
    "series_long": ("series", "KroneckerSeries on ten years of AQI-36, against one"),
    "series_wide": ("series", "KroneckerSeries on 500 channels by 20,000 steps"),
    "field_year": ("fields", "KroneckerField on 365 frames of 256 x 256, with 40% under clouds"),
    "field_growth": ("fields", "KroneckerField on ten times the frames"),
    "field_dask": ("fields", "KroneckerField on a cube of 1.7 GB, on two workers of 0.8 GB"),
    "files": ("files", "read_series against pandas.read_csv on a million rows, and the writing of a copy"),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="names:\n" + "\n".join(f"  {name:17}{about}" for name, (_, about) in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="name", help="the benchmarks to run (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="of the samples and masks (default: 0)")
    parser.add_argument("--repeats", type=int, default=3, help="timings to take the best of (default: 3)")
    parser.add_argument("--cases", default="", metavar="TEXT", help="only cases with TEXT in their name")
    parser.add_argument("--part", default="single_image", help="the experiments that `cores` runs, as a,b")
    parser.add_argument("--small", action="store_true", help="tiny inputs, to check that everything runs")
    options = parser.parse_args()
    for name in options.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def main() -> int:
    options = parse()
    # Before NumPy loads, and inherited by R and by every worker.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    from benchmarks.measure import machine

    print(machine())
    faults = []
    for name in options.names or BENCHMARKS:
        module, about = BENCHMARKS[name]
        print(f"\n## {name}: {about}", flush=True)
        try:
            for target in getattr(import_module(f"benchmarks.{module}"), name)(options):
                print(f"\n{target}", flush=True)
                if not (target.met or options.small):
                    faults.append(f"{name}: {target}")
        except Unavailable as reason:
            print(f"\nNot measured: {reason}", flush=True)
            faults.append(f"{name}: not measured: {reason}")
        except Exception as error:  # the other benchmarks are still worth having
            traceback.print_exc()
            faults.append(f"{name}: failed: {error!r}")
    success = "Everything ran. The targets are for full sizes." if options.small else "The targets hold."
    print("\n## Summary\n\n" + ("\n".join(f"- {fault}" for fault in faults) or success))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
