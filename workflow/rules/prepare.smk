rule prepare:
    """Mask or split a data set: one file for the methods, and one kept from them."""
    input:
        DATA,
    output:
        given=f"{WORK}/given.h5",
        hidden=f"{WORK}/hidden.h5",
    log:
        f"{LOGS}/prepare/{{experiment}}/{{dataset}}.log",
    priority: 2
    threads: 1
    resources:
        mem_mb=memory(per_megabyte=8),
        runtime=minutes(base=10, per_megabyte=0.1),
    params:
        spec=lambda wildcards: study.experiment_spec("prepare", wildcards),
    run:
        study_run.stage("prepare", params, input, output, log)
