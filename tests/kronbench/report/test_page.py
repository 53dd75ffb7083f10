import csv
import re
from html import unescape

import pytest
import yaml
from studies import ROOT

from kronbench.errors import UserError
from kronbench.report import build
from kronbench.report.blocks import Table
from kronbench.report.claims import findings
from kronbench.report.page import sections
from kronbench.report.published import CLAIMS
from kronbench.report.sections import standings
from kronbench.report.sections.common import against_time
from kronbench.report.study import Case


def text_of(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def test_every_table_and_figure_of_the_page_is_saved_in_two_formats(whole_report):
    page = (whole_report / "report.html").read_text(encoding="utf-8")
    for kind, suffixes in (("table", ["csv", "tex"]), ("figure", ["pdf", "png"])):
        names = re.findall(f'id="{kind}-(.*?)"', page)
        saved = [path.name for path in (whole_report / f"{kind}s").iterdir()]
        assert len(names) > 10
        assert sorted(saved) == sorted(f"{name}.{suffix}" for name in names for suffix in suffixes)


def test_users_names_stay_text_in_the_page_the_csv_and_the_latex(whole_report, odd_names):
    assert all(name in text_of(whole_report) for name in odd_names)
    cells = set()
    for path in (whole_report / "tables").glob("*.csv"):
        cells.update(*csv.reader(path.read_text(encoding="utf-8").splitlines()))
    assert f"'{odd_names[0]}" in cells
    assert not any(cell.startswith("=") for cell in cells)
    latex = (whole_report / "tables/single_image.tex").read_text(encoding="utf-8")
    assert r"\_my \textless{}img src=x\textgreater{} \$\textbackslash{}bad\$ 100\%" in latex


def test_every_lost_cell_is_shown_with_its_reason(whole_report):
    text = text_of(whole_report)
    assert "2 cells failed or ran out of time" in text
    for told in (
        "<script>alert(1)</script>",
        "It passed 60 s.",
        "1 of 5 failed",
        "1 of 5 timed out",
        "retry=true",
    ):
        assert told in text
    assert "ar was skipped. Put your copy in data/ar/." in text


def test_without_the_papers_data_there_is_no_verdict(whole_report):
    text = text_of(whole_report)
    assert not re.search(r"\d (not )?reproduced", text)
    assert "passes no verdict" in text


def test_every_link_leads_to_its_evidence_or_its_file(whole_report):
    page = (whole_report / "report.html").read_text(encoding="utf-8")
    links, ids = re.findall(r'<a [^>]*href="(.*?)"', page), re.findall(r' id="(.*?)"', page)
    assert len(ids) == len(set(ids))
    assert all(link[1:] in ids if link[0] == "#" else (whole_report / link).is_file() for link in links)
    assert {f"{path.parent.name}/{path.name}" for path in whole_report.glob("*/*")} <= set(links)
    assert {f"#claim-{claim.number}" for claim in CLAIMS} <= set(links)


def test_a_csv_has_labels_beside_its_keys(whole_report):
    rows = list(
        csv.DictReader((whole_report / "tables/single_image.csv").read_text(encoding="utf-8").splitlines())
    )
    labels = ["method", "method_label", "condition_label", "metric_label", "unit"]
    assert [rows[2][key] for key in labels] == [
        "adaptivekronecker",
        "adaptivekronecker",
        "one sample",
        "accuracy",
        "fraction",
    ]


def test_our_model_is_marked_and_its_losses_are_listed(draft):
    for condition, rival in (("random", 0.2), ("block", 0.05)):
        where = ("imputation", "d", condition)
        draft.around(where, "adaptivekronecker", "mse", 0.1).around(where, "ppca", "mse", rival)
        draft.around(where, "bfcm_map", "mse", 0.5)
    heading, summary, losses, *_ = standings.section(draft.study()).blocks
    assert heading.text == "adaptivekronecker"
    assert "best score in 1 of 2 cases, and loses 1." in summary.text
    assert re.search(r"between (9\d|10\d)% higher and (49|50|51)% lower mean squared error", summary.text)
    assert "Significantly ahead in 1 of 2 cases, behind in 1" in summary.text
    assert losses.data[["condition", "rival"]].values.tolist() == [["block", "ppca"]]


def test_only_the_page_calls_a_method_ours_since_the_files_go_into_the_users_paper(whole_report):
    assert "adaptivekronecker (ours)" in text_of(whole_report)
    for path in (whole_report / "tables").glob("*.tex"):
        assert not re.search(r"\b(y?ours|our)\b", path.read_text(encoding="utf-8"), re.IGNORECASE), path.name


def test_a_link_lands_on_the_scores_of_its_own_case_or_is_no_link(whole_report):
    page = (whole_report / "report.html").read_text(encoding="utf-8")
    links = {unescape(text): target for target, text in re.findall(r'<a href="#(.*?)">(.*?)</a>', page)}
    for case, target in {
        "10% hidden": "figure-imputation-missing_share",
        "50 samples": "figure-imputation-sample_count",
        "30 samples": "table-structure-",
        "r=6": "table-recognition-",
    }.items():
        assert next(links[text] for text in links if text.endswith(case)).startswith(target)
    assert "<span>Yale</span>" in page and not {"AR", "ORL", "Yale"} & links.keys()


def test_samples_are_not_taken_for_images(whole_report):
    """The papers' claims are about images, and the other sections about the user's data."""
    page = (whole_report / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
    own = re.sub(r'<section id="(claims|provenance)">.*?</section>|<[^>]*>', " ", page, flags=re.DOTALL)
    assert "Recognition" in own and not re.findall(r"\b(?:image|pixel|ink|digit)s?\b", own)


def test_the_citation_has_the_year_of_the_release(whole_report):
    released = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["date-released"]
    assert f"year = {{{released.year}}}" in text_of(whole_report)


def test_time_includes_the_search_for_the_settings(draft):
    where = ("imputation", "d", "random")
    draft.around(where, "own", "mse", 0.1).score(where, "own", "cpu_seconds", [1, 1, 1, 50])
    draft.around(where, "ppca", "mse", 0.2).score(where, "ppca", "cpu_seconds", [2] * 4)
    study = draft.score(where, "own", "tune_seconds", [7] * 4).study()
    assert "in 4 times that rival's time" in standings.section(study).blocks[1].text
    (figure,) = against_time(study, "t", "Error", {"d": Case(*where)}, "mse")
    assert sorted(line.get_xdata()[0] for line in figure.drawing.axes[0].lines) == [2, 8]


@pytest.mark.parametrize("experiment", ["structure", "imputation", "single_image", "recognition"])
def test_one_method_on_one_split_of_one_experiment_is_enough(draft, experiment):
    draft.everything("d", ["mine"], splits=1)
    draft.rows = [row for row in draft.rows if row[0] == experiment]
    study = draft.study()
    parts = sections(study, [finding for claim in CLAIMS for finding in findings(study, claim)])
    assert [part.name for part in parts if part.name != "uncertainty"] == [
        "methods",
        experiment,
        "provenance",
    ]
    tables = [block for block in parts[1].blocks if isinstance(block, Table)]
    assert tables
    assert all(re.fullmatch(r"\D?[\d.]+", entry.text) for table in tables for entry in table.rows[0][1:])


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_a_study_without_one_score_still_has_a_report_and_no_stale_files(draft, tmp_path, status):
    for experiment, condition in (
        ("structure", "likelihood"),
        ("imputation", "random"),
        ("single_image", "single"),
        ("recognition", "r=6"),
    ):
        draft.lose((experiment, "ar", condition * (status == "failed")), "bfcm_map", 0, status, "No luck.")
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/old.png").touch()
    assert "No luck." in text_of(draft.build(tmp_path))
    assert not list((tmp_path / "figures").iterdir())


def test_the_figures_are_the_same_on_one_core_and_on_two(draft, tmp_path):
    draft.everything("own", ["bfcm_map", "ppca"])
    saved = []
    for cores in (1, 2):
        (folder := tmp_path / str(cores)).mkdir()
        draft.build(folder, cores)
        saved.append({file.name: file.read_bytes() for file in folder.glob("figures/*.png")})
    assert saved[0] and saved[0] == saved[1]


def test_a_folder_without_results_is_named(tmp_path):
    with pytest.raises(UserError, match=r"provenance\.json does not exist"):
        build(tmp_path)
