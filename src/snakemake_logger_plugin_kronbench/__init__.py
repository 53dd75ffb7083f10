"""`snakemake --logger kronbench`, which `kronbench run` uses: one line of progress for a whole run.

Snakemake finds a plugin by its package's name, and imports it for every workflow. So this stands apart from
`kronbench`, and imports nothing of it.
"""

from snakemake_logger_plugin_kronbench.console import Console as LogHandler

__all__ = ["LogHandler"]
