# Snakemake reads this unless it is given another --workflow-profile.
force-use-threads: true  # the jobs then share one worker process a core, and none has to start Python
rerun-incomplete: true  # a run that was stopped goes on, whichever job it was in
scheduler: greedy  # the default solves an integer program whenever a job ends
