"""Draw the report from the stored results."""

from kronbench.report import build
from kronbench.stages import Job


def run(job: Job) -> None:
    build(job.output[0].parent, job.cores)
