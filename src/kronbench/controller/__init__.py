"""What the Snakemake process itself does, so that the rules need hold no logic.

`jobs` runs one job, `retries` decides which fits run again, `console` shows the progress line, `ending`
prints a run's last lines, and `stale` marks a report that the run could not replace.
"""
