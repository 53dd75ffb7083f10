import subprocess
import sys

from studies import ROOT, SCORES, command, write_study


def test_a_study_without_a_score_fails_also_when_plain_snakemake_has_nothing_to_do(tmp_path):
    folder = write_study(tmp_path)
    (folder / "probe.py").write_text(
        "class Probe:\n    def fit(self, X): 1 / 0\n    def impute(self, X): ...\n"
    )
    plain = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "1", SCORES]
    for words in (command(SCORES, "--cores", 1), plain):
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=900)
        assert done.returncode == 4
        assert "division by zero" in done.stderr and "no cell has a score" in done.stderr.splitlines()[-1]
        assert not any(folder.glob(".snakemake/locks/*"))
    assert "Nothing to be done" in done.stderr
