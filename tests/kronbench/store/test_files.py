import math
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from formats.write_studies import ARRAYS, EXHIBIT, MADE_WITH, OUTCOMES, ROW
from studies import ROOT

from kronbench.errors import UserError
from kronbench.store import files, results
from kronbench.store.bundles import Bundle
from kronbench.store.outcomes import read_fit

every_version = pytest.mark.parametrize("version", range(1, files.FORMAT_VERSION + 1))


def stored(kind, version=1):
    return ROOT / "tests/formats" / f"{kind}-v{version}.h5"


def read_cell(path, kind):
    with Bundle(path, kind) as bundle:
        return bundle["cell"]


ARRAYS_OF = {
    "data": lambda path: files.read(path, "data").drop_attrs(),
    "given": lambda path: read_cell(path, "given"),
    "hidden": lambda path: read_cell(path, "hidden"),
    "fit": lambda path: next(iter(read_fit(path).outcomes.values())).arrays,
    "evaluation": lambda path: results.read_evaluation(path)[1][0].arrays,
    "exhibits": lambda path: results.read_exhibits(path)[0].arrays,
}


@every_version
@pytest.mark.parametrize("kind", ARRAYS_OF)
def test_files_of_any_format_version_open(kind, version):
    xr.testing.assert_identical(ARRAYS_OF[kind](stored(kind, version)), ARRAYS)
    assert files.made_with(stored(kind, version), kind) == MADE_WITH


@every_version
def test_files_of_any_format_version_keep_their_outcomes_and_scores(version):
    outcomes = read_fit(stored("fit", version)).outcomes
    assert {key: each[:3] for key, each in outcomes.items()} == {
        key: each[:3] for key, each in OUTCOMES.items()
    }
    (row,), (exhibit,) = results.read_evaluation(stored("evaluation", version))
    assert row == ROW and (exhibit.method, exhibit.params) == (EXHIBIT.method, EXHIBIT.params)


@pytest.mark.parametrize("kind", ARRAYS_OF)
@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_truncated_file_is_named_with_the_remedy(tmp_path, kind, share):
    whole = stored(kind).read_bytes()
    (tmp_path / "cut.h5").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(UserError, match=r"cut\.h5 is (damaged|not).*Delete it and run again"):
        ARRAYS_OF[kind](tmp_path / "cut.h5")


def test_a_file_of_a_later_version_or_another_kind_is_refused(tmp_path):
    with h5py.File(shutil.copy(stored("fit"), tmp_path / "later.h5"), "r+") as file:
        file.attrs["format_version"] = files.FORMAT_VERSION + 1
    with pytest.raises(UserError, match="Upgrade kronbench"):
        read_fit(tmp_path / "later.h5")
    with pytest.raises(UserError, match="not a kronbench given file"):
        Bundle(stored("hidden"), "given")


def test_xarray_opens_a_bundle(tmp_path):
    results.write_exhibits([EXHIBIT], tmp_path / "new.h5")
    with xr.open_datatree(tmp_path / "new.h5", engine="h5netcdf") as tree:
        (group,) = tree.children.values()
        xr.testing.assert_equal(group.to_dataset(), ARRAYS)


def test_a_write_that_fails_keeps_the_old_file(tmp_path):
    files.write(ARRAYS, tmp_path / "x.h5", "data")
    with pytest.raises(UserError, match=r"x.h5: No space left"), files.atomic(tmp_path / "x.h5") as partial:
        partial.write_text("half")
        raise OSError(28, "full")
    assert [path.name for path in tmp_path.iterdir()] == ["x.h5"]
    xr.testing.assert_equal(files.read(tmp_path / "x.h5", "data"), ARRAYS)


def test_scores_come_back_bit_for_bit_and_no_name_is_a_formula(tmp_path):
    names = ["=1+1", "'quoted", "NA", "007", "", 'a,"b"\né']
    values = [math.nan, *np.random.default_rng(0).normal(size=5)]
    rows = [ROW._replace(dataset=name, value=value) for name, value in zip(names, values, strict=True)]
    results.write_scores(pd.DataFrame(rows), tmp_path / "scores.csv")
    found = results.read_scores(tmp_path / "scores.csv")
    pd.testing.assert_frame_equal(found, pd.DataFrame(rows), check_exact=True)
    assert ",=" not in (tmp_path / "scores.csv").read_text(encoding="utf-8")
