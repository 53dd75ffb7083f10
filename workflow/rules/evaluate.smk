rule evaluate:
    """Score every method of one experiment and data set against what was hidden."""
    input:
        f"{WORK}/hidden.h5",
        lambda wildcards: [
            FIT.format(**wildcards, method=key) for key in study.methods_of(wildcards)
        ],
    output:
        f"{WORK}/evaluation.h5",
    log:
        f"{LOGS}/evaluate/{{experiment}}/{{dataset}}.log",
    threads: 1
    resources:
        mem_mb=memory(per_megabyte=3),
        runtime=minutes(base=10, per_megabyte=0.1),
    params:
        spec=lambda wildcards: study.experiment_spec("evaluate", wildcards),
    run:
        study_run.stage("evaluate", params, input, output, log)
