"""Results that a run has not replaced: finding them, and a banner on their report."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

import h5py  # noqa: F401 (`outdated` runs as the process exits, when a first import of HDF5 crashes it)

from kronbench.errors import UserError
from kronbench.store.files import atomic, attribute

_BODY = "<body>"
_BANNER = (
    '<p class="warning alarm" role="alert" style="margin: 0"><b>This report is stale.</b> It is from an '
    "earlier run. A later run of this study has failed, was stopped or is still going, so the config, code "
    "or data may have changed since.</p>"
)


def outdated(specs: Mapping[str, str]) -> list[str]:
    """The files that were made with another spec than the one that they have here.

    Snakemake keeps its record of them in .snakemake. Where that was lost, it takes them to be up to date.
    """

    def differs(path: str, spec: str) -> bool:
        try:
            made_with = attribute(path, "made_with")
        except UserError:  # Snakemake sees to a file that is absent, and its reader to one that is damaged
            return False
        return any(made_with.get(key) != value for key, value in json.loads(spec).items())

    return [path for path, spec in specs.items() if differs(path, spec)]


def mark(report: Path, stale: bool) -> None:
    """Add or remove the banner. The file keeps its time, which Snakemake goes by."""
    if not report.is_file():
        return
    page, times = report.read_text(encoding="utf-8", errors="surrogateescape"), report.stat()
    if stale != (_BANNER in page):
        page = page.replace(_BODY, _BODY + _BANNER, 1) if stale else page.replace(_BANNER, "")
        with atomic(report) as partial:
            partial.write_text(page, encoding="utf-8", errors="surrogateescape")
            os.utime(partial, ns=(times.st_atime_ns, times.st_mtime_ns))
