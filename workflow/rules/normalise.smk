rule normalise:
    """Read a data set, and give it one size, type and range."""
    input:
        study.raw_files,
    output:
        DATA,
    log:
        f"{LOGS}/normalise/{{dataset}}.log",
    priority: 2
    threads: 1
    resources:
        mem_mb=memory(per_megabyte=60, size=study.raw_megabytes),
        runtime=minutes(base=10, per_megabyte=0.1, size=study.raw_megabytes),
    params:
        spec=study.normalise_spec,
    run:
        study_run.stage("normalise", params, input, output, log)
