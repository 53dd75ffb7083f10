rule fit:
    """Run one method on one data set, as a task for each split, class or part of a grid."""
    input:
        f"{WORK}/given.h5",
    output:
        FIT,
    log:
        f"{LOGS}/fit/{{experiment}}/{{dataset}}/{{method}}.log",
    priority: 1
    localrule: ON_DASK_CLUSTER
    threads: threads_of_fit
    resources:
        mem_mb=memory(per_megabyte=10),
        runtime=fit_minutes(study.options["time_limit"]),
        attempt=lambda wildcards, attempt: attempt,
    params:
        spec=study.fit_spec,
        retried=lambda wildcards: study_run.retried[FIT.format(**wildcards)],
    run:
        study_run.stage("fit", params, input, output, log, **limits(threads, resources))
