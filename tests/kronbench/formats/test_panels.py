"""Long tables of subjects and their visits."""

import re

import numpy as np
import pandas as pd
import pytest
from studies import ROOT
from typer.testing import CliRunner

from kronbench import read_matrices, read_series
from kronbench.cli import app
from kronbench.errors import UserError
from kronbench.formats import Options, read_source


@pytest.fixture
def visits(rng):
    counts = rng.integers(1, 7, 40)
    table = pd.DataFrame(
        {"id": np.repeat(np.arange(40) + 101, counts), "age": np.repeat(rng.integers(30, 80, 40), counts)}
    )
    table["day"] = table.groupby("id").cumcount() * 180 + rng.integers(0, 60, len(table))
    values = np.where(
        rng.random((len(table), 2)) < 0.1, np.nan, rng.normal([3, 250], [1, 40], (len(table), 2))
    )
    return table.assign(albumin=values[:, 0].round(2), platelets=values[:, 1].round(2))


def test_visits_of_unequal_number_are_a_stack_and_go_back_into_their_rows(tmp_path, visits):
    shuffled = visits.sample(frac=1, random_state=0, ignore_index=True)
    shuffled.to_csv(tmp_path / "in.csv", index=False)
    source = read_source(tmp_path / "in.csv", Options.checked(subject="id", time="day"))
    assert source.array["col"].values.tolist() == ["albumin", "platelets"]
    for subject, own in visits.groupby("id"):
        expected = np.pad(own.iloc[:, 3:], ((0, 6 - len(own)), (0, 0)), constant_values=np.nan)
        np.testing.assert_array_equal(source.array.sel(sample=str(subject)), expected)
    assert (source.places >= 0).sum() == 2 * len(visits)
    source.write(tmp_path / "out.csv", np.isnan(source.array.values), np.full(source.array.shape, 9.0))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), shuffled.fillna(9))
    listing = source.file.listing(np.isnan(source.file.values), {})
    assert listing["time"].tolist() == shuffled["day"][listing["line"] - 2].tolist()


def test_a_missed_visit_of_a_common_schedule_keeps_its_place(tmp_path):
    (tmp_path / "in.csv").write_text("who,week,x\na,0,1.5\na,4,2\na,12,3\nb,0,4\nb,12,6\n")
    matrices = read_matrices(tmp_path / "in.csv", subject="who")["matrices"]
    np.testing.assert_array_equal(matrices[..., 0], [[1.5, 2, 3], [4, np.nan, 6]])
    assert matrices["row"].values.tolist() == [0, 4, 12]


@pytest.mark.parametrize("time", [None, "day"])
def test_subjects_are_never_taken_for_stations(tmp_path, visits, time):
    visits.to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(UserError, match="`subject`"):
        read_series(tmp_path / "in.csv", time=time)


def test_the_docs_pool_the_draws_of_a_restored_panel(tmp_path, monkeypatch, visits):
    monkeypatch.chdir(tmp_path)
    visits.loc[visits.groupby("id").head(1).index[:8], "albumin"] = np.nan
    visits.to_csv("visits.csv", index=False)
    command = "restore visits.csv filled.csv --subject id --draws 4 --model bfcm"
    CliRunner().invoke(app, command, catch_exceptions=False)
    names, page = {}, (ROOT / "docs/data.md").read_text(encoding="utf-8")
    exec(re.search(r"Rubin's rules.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    for draw in names["draws"]:
        assert draw.notna().all(axis=None)
        pd.testing.assert_frame_equal(draw.mask(visits.isna()), visits)
    assert names["m"] == 4 and 0 < names["between"] < names["within"]
    assert names["low"] < 3 < names["high"]
