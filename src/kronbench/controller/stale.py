"""A banner on a report that a later run has not been able to replace."""

import os
from pathlib import Path

from kronbench.store.files import atomic

_BODY = "<body>"
_BANNER = (
    '<p class="warning alarm" role="alert" style="margin: 0"><b>This report is stale.</b> It is from an '
    "earlier run. A later run of this study has failed, was stopped or is still going, so the config, code "
    "or data may have changed since.</p>"
)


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
