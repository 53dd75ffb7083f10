"""What the Snakemake process itself does, so that the rules need hold no logic.

`jobs` runs one job, `retries` decides which fits run again, `console` shows the progress line, and `ending`
prints a run's last lines.
"""
