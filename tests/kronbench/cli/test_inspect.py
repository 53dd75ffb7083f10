from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from PIL import Image
from typer.testing import CliRunner

from kronbench import read_matrices
from kronbench.cli import app
from kronbench.data.overview import draw_matrix
from kronbench.errors import UserError
from kroncov import separability_test


def inspect(arguments):
    output = CliRunner().invoke(app, f"inspect {arguments}", catch_exceptions=False).output
    return {line[:11].strip(): line[12:] for line in output.splitlines()}


@pytest.fixture(autouse=True)
def in_a_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.arange(40.0).reshape(4, 2, 5)
    x[0, 0, 0], x[3] = np.nan, x[1]
    np.savez("pets.npz", x=x, label=["cat", "cat", "Cat", r"$\dog$ 犬"])


def test_it_prints_the_facts_and_draws_a_sheet():
    facts = inspect("pets.npz")
    assert facts["shape"] == "4 samples of 2x5, float64"
    assert facts["range"] == "1 to 29"
    assert facts["missing"] == "2.5% (1 of 40 entries)"
    assert facts["classes"].startswith("3, with 1 to 2 samples each")
    assert facts["classes"].endswith("counted apart: 'cat' and 'Cat'")
    assert facts["duplicates"] == "1 of 4 samples: 1=3"
    with Image.open(facts["sheet"]) as sheet:
        assert np.asarray(sheet).std() > 10


def test_it_replaces_its_own_sheet_but_no_other_picture():
    Image.new("L", (2, 2)).save("photo.png")
    assert inspect("photo.png") == inspect("photo.png")
    with pytest.raises(UserError, match=r"photo\.png exists"):
        inspect("pets.npz --sheet photo.png")


def test_the_sheet_is_as_private_as_its_file():
    Path("pets.npz").chmod(0o600)
    assert Path(inspect("pets.npz")["sheet"]).stat().st_mode & 0o077 == 0


def test_the_sheet_never_joins_the_images(monkeypatch):
    Path("faces").mkdir()
    monkeypatch.chdir("faces")
    Image.new("L", (2, 2)).save("1.png")
    assert Path(inspect(".")["sheet"]).exists()
    assert list(Path().iterdir()) == [Path("1.png")]


def test_messages_name_the_flags():
    np.save("flat.npy", np.ones((4, 4)))
    with pytest.raises(UserError, match="Set --sample-axis"):
        inspect("flat.npy --shape 2x2 --order C")


def test_netcdf_labels_appear_on_the_plots():
    coords = {"station": ["Birr", "Cork"], "hour": [0.5, 1.5]}
    xr.DataArray(np.ones((3, 2, 2)), coords, ("day", "station", "hour"), "wind").to_netcdf("wind.nc")
    data, axes = read_matrices("wind.nc"), Figure().subplots()
    draw_matrix(axes, data["matrices"].values[0], data, (0, 1))
    assert [tick.get_text() for tick in axes.get_yticklabels() + axes.get_xticklabels()] == [
        "Birr",
        "Cork",
        "0.5",
        "1.5",
    ]


def test_a_series_is_shown_as_restore_will_take_it():
    Path("log.csv").write_text("when,air,state\n2021-03-01,1.5,ok\n2021-03-02,-999,ok\n2021-03-04,2,ok\n")
    facts = inspect("log.csv --missing-value -999")
    assert facts["read as"].endswith("timed by when, leaving state alone")
    assert facts["times"] == "4 steps of 1 day from 2021-03-01 to 2021-03-04"
    assert facts["restore"] == "would fill 1 of 3 entries (33.3%) with KroneckerSeries"
    assert "--shape" not in str(facts)
    assert inspect("log.csv --add-rows")["restore"].startswith("would fill 1 of 4 entries")


@pytest.mark.parametrize(("terms", "verdict"), [(1, "not rejected"), (2, "rejected")])
def test_it_prints_the_test_of_separability(terms, verdict):
    rng = np.random.default_rng(0)
    x = sum(
        rng.normal(size=(4, 4)) @ rng.normal(size=(200, 4, 3)) @ rng.normal(size=(3, 3)) for _ in range(terms)
    )
    np.save("x.npy", x)
    facts, expected = inspect("x.npy --separability"), separability_test(x, random_state=0)
    assert facts["separable"].startswith(f"{verdict} at the 5% level: p-value {expected.pvalue:.3g},")
    assert facts["departure"].startswith(f"{expected.departure:.3g} ")


@pytest.mark.parametrize(
    ("options", "cause"), [("", "It needs .* samples"), ("--time-axis 0", "read as a series")]
)
def test_data_that_cannot_be_tested_for_separability_gets_the_cause(options, cause):
    np.save("x.npy", np.random.default_rng(0).normal(size=(2, 9, 2)))
    with pytest.raises(UserError, match=cause):
        inspect(f"x.npy --separability {options}")
