rule summarise:
    """Gather the scores, the arrays that the report draws, and what it takes to repeat the study."""
    input:
        [f"{WORK}/evaluation.h5".format(**wildcards) for wildcards in study.problems],
        [DATA.format(dataset=key) for key in study.present],
        FITS,
    output:
        report(
            f"{RESULTS}/scores.csv", caption="../report/scores.rst", category="Report"
        ),
        f"{RESULTS}/exhibits.h5",
        f"{RESULTS}/provenance.json",
        f"{RESULTS}/study.zip",
    log:
        f"{LOGS}/summarise.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=memory(per_megabyte=4),
        runtime=minutes(base=10, per_megabyte=0.1),
    params:
        spec=lambda wildcards: study.summarise_spec(),
    run:
        study_run.stage("summarise", params, input, output, log)
