rule report:
    """Draw the page, the tables and the figures."""
    input:
        rules.summarise.output,
    output:
        report(
            f"{RESULTS}/report.html", caption="../report/page.rst", category="Report"
        ),
        report(
            directory(f"{RESULTS}/figures"),
            patterns=["{name}.png"],
            caption="../report/figure.rst",
            category="Figures",
        ),
        report(
            directory(f"{RESULTS}/tables"),
            patterns=["{name}.csv"],
            caption="../report/table.rst",
            category="Tables",
        ),
    log:
        f"{LOGS}/report.log",
    threads: 1
    resources:
        mem_mb=memory(per_megabyte=30),
        runtime=minutes(base=15, per_megabyte=1),
    params:
        spec=lambda wildcards: study.report_spec(),
    run:
        study_run.stage("report", params, input, output, log)
