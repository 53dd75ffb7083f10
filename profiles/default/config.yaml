# Snakemake reads this unless it is given another --workflow-profile.
force-use-threads: true  # the jobs then share one worker process a core, and none has to start Python
scheduler: greedy  # the default solves an integer program whenever a job ends
