rule summarise:
    """Gather the scores, the arrays that the report draws, and the provenance."""
    input:
        [f"{WORK}/evaluation.h5".format(**wildcards) for wildcards in study.problems],
        [DATA.format(dataset=key) for key in study.present],
        FITS,
    output:
        report(f"{RESULTS}/scores.csv", caption="../report/scores.rst", category="Report"),
        f"{RESULTS}/exhibits.h5",
        f"{RESULTS}/provenance.json",
    log:
        f"{LOGS}/summarise.log",
    params:
        spec=lambda wildcards: study.summarise_spec(),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory(per_megabyte=4),
        runtime=minutes(base=10, per_megabyte=0.1),
    run:
        run_stage("summarise", params, input, output, log, threads)
