"""The report of a study. It reads stored results only, and fits nothing.

study -> statistics -> comparisons -> ranking, claims -> sections (tables, plots) -> page

`changes` compares the results of two runs, with the same tests.
"""

from pathlib import Path

from kronbench.report.page import write_report
from kronbench.report.study import Study

__all__ = ["build"]


def build(study_dir: str | Path, cores: int = 1) -> None:
    """Write `report.html`, `tables/` and `figures/` beside a study's scores, exhibits and provenance."""
    write_report(Study.load(Path(study_dir)), Path(study_dir), cores)
