"""What the Snakemake process itself does, so that the rules need hold no logic.

`run` reads the config and follows Snakemake's events, `jobs` runs one job, `retries` decides
which fits run again, `ending` prints the last lines, and `stale` marks a report that could not be replaced.
"""
