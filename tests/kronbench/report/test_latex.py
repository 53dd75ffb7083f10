import re
import shutil
import subprocess

import pandas as pd
import pytest

from kronbench.report.blocks import Entry, Table
from kronbench.report.latex import escape, latex

# It writes each table's natural width to the log, beside the width that the table has.
ARTICLE = r"""\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}
\renewcommand\resizebox[3]{\sbox0{#3}\typeout{WIDTH \the\wd0, \the\linewidth}\usebox0}
\begin{document}%s\end{document}"""


def large_table():
    header = [Entry("Method"), *(Entry(f"mask {i}", "\N{GREEK SMALL LETTER RHO} ≥ 1 µm") for i in range(14))]
    numbers = [Entry("0.300 ± 0.141", "1 of 2 timed out", "best")] * 14
    rows = [[Entry(f"Method{i} with a long name " * 2), *numbers] for i in range(20)]
    return Table("large", "A table of many rows and columns.", header, rows, pd.DataFrame())


def test_latex_keeps_special_characters_as_text():
    assert escape("a_b & $5% #{x}\n\n") == r"a\_b \& \$5\% \#\{x\}"
    assert escape(r"[\input<~^") == r"{[}\textbackslash{}input\textless{}\textasciitilde{}\textasciicircum{}"


def test_a_large_table_goes_on_in_panels_and_floats_and_loses_no_cell():
    text = latex(large_table())
    assert text.count(r"0.300 $\pm$ 0.141") == 14 * 20
    assert text.count(r"\begin{table*}") > 1 and text.count(r"\label") == 1


def test_each_claim_has_its_measure_and_unit(whole_report):
    text = (whole_report / "tables/claims.tex").read_text(encoding="utf-8")
    assert text.count("mean squared error (scaled units)") == 4 and text.count(r"accuracy (\%)") == 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_every_table_fits_a_two_column_article_without_shrinking(whole_report, tmp_path):
    tables = [latex(large_table()), *(path.read_text("utf-8") for path in whole_report.glob("tables/*.tex"))]
    (tmp_path / "paper.tex").write_text(ARTICLE % r"\clearpage".join(tables), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    assert not re.findall("Overfull.*|Float too large.*", done.stdout)
    widths = re.findall(r"WIDTH ([\d.]+)pt, ([\d.]+)pt", done.stdout)
    assert len(widths) > len(tables) and all(float(natural) <= float(room) for natural, room in widths)
