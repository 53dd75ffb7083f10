rule download:
    """Fetch the study's data and nothing else, as on a login node."""
    input:
        expand("data/{source}.verified", source=study.downloads),
    localrule: True


rule download_source:
    """Fetch one data set's files, and check them against their checksums."""
    output:
        "data/{source}.verified",
    log:
        "data/logs/{source}.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=memory(per_megabyte=0),
        runtime=minutes(base=30, per_megabyte=0),
    params:
        spec=study.download_spec,
    run:
        study_run.stage("download", params, input, output, log)
