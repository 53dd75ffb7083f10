import json

from studies import snakemake, write_study


def test_a_report_that_a_run_cannot_replace_is_called_stale_until_one_can(tmp_path):
    folder = write_study(tmp_path, ["mean"])
    report = folder / "results/tiny/report.html"
    snakemake(folder, "--cores", 1)
    page = report.read_text(encoding="utf-8")
    assert "stale" not in page and "kronbench run --cores 1" in page and "@misc{kronbench" in page
    assert json.loads(report.with_name("provenance.json").read_text())["run"]["processor"] in page

    snakemake(folder, "--dry-run", "--config", "seed=1")
    assert report.read_text(encoding="utf-8") == page

    lock = folder / ".snakemake/locks/0.output.lock"
    lock.write_text("results/tiny/report.html\n")
    assert "report.html is stale" in snakemake(folder, "--config", "seed=1", fails=True)
    assert "This report is stale" in report.read_text(encoding="utf-8")
    lock.unlink()
    assert "stale" not in snakemake(folder)
    assert report.read_text(encoding="utf-8") == page

    write_study(folder, ["mean"], methods={"mean": {"params": {"wrong": 1}}})
    assert "report.html is stale" in snakemake(folder, fails=True)
    assert "This report is stale" in report.read_text(encoding="utf-8")
