"""One module for each rule of the workflow. Each reads files, calls the code that does the work, and writes.

    download -> normalise -> prepare -> fit -> evaluate -> summarise -> report

`prepare` masks or splits, and writes two files. `fit` reads `given.h5`; only `evaluate` opens `hidden.h5`.
"""

from kronbench.stages.job import Job

__all__ = ["Job"]
