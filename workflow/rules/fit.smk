def threads_of_fit(wildcards):
    # Locally and with dask, the job's tasks queue for workers that all the jobs share.
    return 1 if ON_DASK_CLUSTER or is_local_run() else fit_threads(DATA.format(**wildcards))


def wall_time(resources):
    """Only a job that Snakemake submitted has one."""
    return time_to_give_up(resources.runtime, resources.attempt) if workflow.remote_exec else None


rule fit:
    """Run one method on one data set, as a task for each split, class or part of a grid."""
    input:
        f"{WORK}/given.h5",
    output:
        FIT,
    log:
        f"{LOGS}/fit/{{experiment}}/{{dataset}}/{{method}}.log",
    params:
        spec=study.fit_spec,
        retried=lambda wildcards: RETRIED[FIT.format(**wildcards)],
    localrule: ON_DASK_CLUSTER
    priority: 1
    threads: threads_of_fit
    resources:
        mem_mb=memory(per_megabyte=10),
        runtime=fit_minutes(study.options["time_limit"]),
        attempt=lambda wildcards, attempt: attempt,
    run:
        run_stage("fit", params, input, output, log, threads, wall_time=wall_time(resources))
