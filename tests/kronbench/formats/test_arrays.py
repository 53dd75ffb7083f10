import gzip
import pickle
import warnings
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.io import savemat

from kronbench import read_matrices, read_series
from kronbench.errors import UserError

X = np.random.default_rng(0).normal(size=(7, 4, 3)).astype(np.float32)
Y = np.array([3, 3, 1, 1, 2, 2, 2])
CONTAINERS = ["npz", "h5", "mat", "mat73", "nc", "nc3"]


@pytest.mark.parametrize("kind", CONTAINERS)
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_the_labels_tell_the_sample_axis(save_arrays, kind, axis):
    data = read_matrices(save_arrays(kind, x=np.moveaxis(X, 0, axis), label=Y.astype(float)))
    np.testing.assert_array_equal(data["matrices"], X, strict=True)
    np.testing.assert_array_equal(data["label"], Y, strict=True)
    assert data["matrices"].dims == ("sample", "row", "col")


@pytest.mark.parametrize("kind", ["npy", *CONTAINERS])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("in_columns", [False, True])
def test_flattened_matrices_fold_in_either_order(save_arrays, kind, order, in_columns):
    flat = np.array([matrix.ravel(order) for matrix in X])
    path = save_arrays(kind, x=flat.T if in_columns else flat)
    np.testing.assert_array_equal(read_matrices(path, shape=(4, 3), order=order)["matrices"], X)


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (X, {}, X),
        (X.astype(">f4"), {}, X),
        (X[..., None], {}, X),
        (X[:, None], {}, X),
        (X[0], {"shape": "4x3"}, X[:1]),
        (X.transpose(1, 2, 0), {"sample_axis": -1}, X),
        (X.transpose(1, 2, 0), {"shape": [4, 3]}, X),
    ],
)
def test_numpy_stacks_in_their_usual_forms(save_arrays, stored, options, expected):
    np.testing.assert_array_equal(
        read_matrices(save_arrays("npy", x=stored), **options)["matrices"], expected, strict=True
    )


@pytest.mark.parametrize(
    ("kind", "arrays", "options", "message"),
    [
        ("npz", {"a": X, "b": X[:2]}, {}, r"`key` to one of a \(7x4x3\), b \(2x4x3\)"),
        ("h5", {"a": X}, {"key": "b"}, r"no array 'b'. Set `key` to one of a"),
        ("mat", {"x": X}, {}, r"`sample_axis` to one of 0 \(7 of 4x3\), 1 \(4 of 7x3\), 2 \(3 of 7x4\)"),
        ("mat73", {"x": X}, {}, "`sample_axis` to one of"),
        ("npy", {"x": X.reshape(7, 12)}, {}, r"set `shape` \(.*4x3, 3x4.* for 7 samples"),
        ("npy", {"x": X.reshape(7, 12)}, {"shape": (4, 3)}, r"`order` to C .* or F"),
        ("npy", {"x": X.reshape(7, 12)}, {"shape": (5, 3)}, "does not hold matrices of `shape` 5x3"),
        ("npy", {"x": np.ones((4, 4))}, {"shape": (2, 2), "order": "C"}, "`sample_axis` to one of 0"),
        ("npy", {"x": X}, {"sample_axis": 3}, "`sample_axis` is 3"),
        ("npy", {"x": X}, {"shape": 12}, "two positive whole numbers"),
        ("npy", {"x": X}, {"order": "rows"}, "`order` must be C"),
        ("npy", {"x": X * 1j}, {}, "real numbers"),
        ("mat", {"x": X * 1j}, {}, "real numbers"),
        ("npy", {"x": X[:0]}, {}, "real numbers"),
        ("npz", {"x": X, "y": Y, "label": Y}, {}, "`labels` to one of y, label"),
        ("npz", {"x": X, "y": Y[:6]}, {"labels": "y"}, "7 samples, but y has 6"),
        ("npz", {"x": X, "y": Y[:6]}, {}, "7 samples, but y has 6"),
        ("npz", {"x": X, "y": Y * np.nan}, {}, "sample 0 has no label"),
    ],
)
def test_ambiguity_lists_the_candidates_and_the_option(save_arrays, kind, arrays, options, message):
    with pytest.raises(UserError, match=message):
        read_matrices(save_arrays(kind, **arrays), **options)


def test_the_na_of_r_becomes_a_plain_nan(save_arrays):
    na = np.full((2, 2, 2), 0x7FF00000000007A2).view(float)
    with np.errstate(invalid="raise"):
        assert np.isnan(read_matrices(save_arrays("npy", x=na))["matrices"].values + 1).all()


def test_labels_come_from_the_group_of_the_matrices(save_arrays):
    path = save_arrays("h5", **{"a/data": X, "a/target": Y, "b/data": X, "b/target": -Y})
    np.testing.assert_array_equal(read_matrices(path, key="/b/data")["label"], -Y)


def test_text_labels_are_read_from_every_container(save_arrays, tmp_path):
    names = ["é", "bb", "é", "c", "c", "c", "bb"]
    savemat(tmp_path / "cell.mat", {"x": X, "who": np.array(names, object)})
    savemat(tmp_path / "char.mat", {"x": X, "who": names})
    with h5py.File(save_arrays("mat73", x=X), "r+") as file:
        for index, name in enumerate(names):
            file[f"#refs#/{index}"] = np.array([[ord(letter)] for letter in name], np.uint16)
            file[f"#refs#/{index}"].attrs["MATLAB_class"] = np.bytes_("char")
        file.create_dataset(
            "who", data=[[cell.ref for cell in file["#refs#"].values()]], dtype=h5py.ref_dtype
        )
    save_arrays("npz", x=X, who=names), save_arrays("h5", x=X, who=names), save_arrays("nc", x=X, who=names)
    assert [read_matrices(path, labels="who")["label"].values.tolist() for path in tmp_path.iterdir()] == [
        names
    ] * 6


@pytest.mark.parametrize("engine", ["h5netcdf", "scipy"])
def test_netcdf_keeps_its_labels_and_unpacks_its_values(tmp_path, engine):
    days = pd.date_range("2020-01-01", periods=3)
    wind = xr.DataArray(
        np.where(X > 1, np.nan, X), {"station": list("abcd"), "day": days}, ("week", "station", "day")
    )
    packing = {"wind": {"dtype": "i2", "scale_factor": 0.001, "_FillValue": -9999}}
    wind.to_dataset(name="wind").to_netcdf(tmp_path / "wind.nc", engine=engine, encoding=packing)
    data = read_matrices(tmp_path / "wind.nc")
    np.testing.assert_allclose(data["matrices"], wind, atol=0.001)
    np.testing.assert_array_equal(data["col"], days)
    assert (data["row"].values.tolist(), data["row"].attrs["long_name"]) == (list("abcd"), "station")


@pytest.mark.parametrize("kind", ["npy", *CONTAINERS])
def test_a_truncated_file_is_named(save_arrays, kind):
    path = save_arrays(kind, x=X)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UserError, match=f"{path.name}: it is truncated or damaged"):
        read_matrices(path, sample_axis=0)


def test_nothing_is_unpickled(save_arrays, tmp_path):
    class Witness:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    (tmp_path / "pickle.npy").write_bytes(pickle.dumps(Witness()))
    save_arrays("npy", x=np.full((2, 2, 2), Witness())), save_arrays("npz", x=X, y=np.full(7, Witness()))
    for path in list(tmp_path.iterdir()):
        with pytest.raises(UserError, match=r": it (is a pickle|holds pickled)"):
            read_matrices(path)
    assert not (tmp_path / "unpickled").exists()


def test_a_huge_array_is_refused_by_its_header(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**5,) * 3}
        )
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", (10**5,) * 3, "f8", chunks=(1, 8, 8))
    for path in tmp_path.iterdir():
        with pytest.raises(UserError, match="past the limit of 1,073,741,824"):
            read_matrices(path)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_default_fill_value_of_netcdf_is_a_gap(save_arrays, dtype):
    x = np.ones((2, 3, 4), dtype)
    x[0, 1, 2] = 9.969209968386869e36
    matrices = read_matrices(save_arrays("nc", x=x))["matrices"].values
    np.testing.assert_array_equal(matrices, np.where(x > 1, np.nan, x), strict=True)


def test_a_matlab_cell_array_of_matrices_is_refused_with_the_remedy(save_arrays):
    cells = np.empty(2, object)
    cells[:] = [np.eye(3), np.eye(3)]
    with pytest.raises(UserError, match=r"cat\(3"):
        read_matrices(save_arrays("mat", x=cells))


@pytest.mark.parametrize("kind", ["npy", *CONTAINERS])
def test_a_sample_may_have_more_axes(save_arrays, kind):
    colour = np.arange(7 * 4 * 5 * 3.0).reshape(7, 4, 5, 3)
    data = read_matrices(save_arrays(kind, x=colour, label=Y))["matrices"]
    np.testing.assert_array_equal(data, colour)
    assert data.dims == ("sample", "axis1", "axis2", "axis3")
    flat = save_arrays(kind, x=np.array([sample.ravel("F") for sample in colour]))
    np.testing.assert_array_equal(read_matrices(flat, shape="4x5x3", order="F")["matrices"], colour)


def test_an_array_is_a_series_along_the_axes_that_are_named(save_arrays):
    series = read_series(save_arrays("mat", x=X), time_axis=[1, 2])["series"]
    np.testing.assert_array_equal(series, X.reshape(7, 12).T.astype(float), strict=True)
    with pytest.raises(UserError, match=r"Set `time_axis` to .* axis0 \(7\), axis1"):
        read_series(save_arrays("npy", x=X))


def test_the_times_that_a_netcdf_skips_are_gaps(tmp_path):
    days = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-05"])
    wind = xr.DataArray(X[0].T, {"station": list("abc"), "day": days}, ("station", "day"), "wind")
    wind.to_netcdf(tmp_path / "wind.nc", engine="scipy")
    series = read_series(tmp_path / "wind.nc")["series"]
    np.testing.assert_array_equal(series, np.insert(X[0], 3, np.nan, axis=0))
    np.testing.assert_array_equal(series["time"], pd.date_range("2020-01-01", periods=5))
    assert series["channel"].values.tolist() == list("abc")


@pytest.mark.parametrize(
    ("start", "cause"),
    [(b"\xd0\xcf\x11\xe0", "old Excel"), (b"\x0e\x03\x13\x01", "HDF4"), (None, "MATLAB file of version 4")],
)
def test_a_sound_file_that_is_not_read_is_not_called_damaged(tmp_path, start, cause):
    savemat(path := tmp_path / "a.mat", {"x": X[0]}, format="4")
    path.write_bytes(start + bytes(99) if start else path.read_bytes())
    with pytest.raises(UserError, match=cause):
        read_matrices(path)


def test_times_and_stations_may_be_auxiliary_coordinates(tmp_path):
    times = pd.date_range("2020-01-01", periods=8).delete(3)
    coords = {"date": ("record", times), "site": ("place", list("abc"))}
    xr.DataArray(X[:, 0], coords, ("record", "place"), "air", {"units": "K"}).to_netcdf(tmp_path / "a.nc")
    series = read_series(tmp_path / "a.nc", time_axis="time")["series"]
    np.testing.assert_array_equal(series, np.insert(X[:, 0], 3, np.nan, axis=0))
    assert series["channel"].values.tolist() == list("abc")
    assert series["unit"].values.tolist() == ["K"] * 3


def test_stations_that_follow_each_other_along_one_axis_are_not_taken_for_one(tmp_path):
    times = np.tile(pd.date_range("2020-01-01", periods=6), 2)
    xr.DataArray(X[0].ravel(), {"time": ("obs", times)}, "obs", "air").to_netcdf(tmp_path / "a.nc")
    with pytest.raises(UserError, match="come more than once"):
        read_series(tmp_path / "a.nc")


@pytest.mark.parametrize("attribute", ["missing_value", "NoDataValue"])
def test_a_gap_may_be_declared_as_text(tmp_path, attribute):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=np.where(X > 1, -888, X)).attrs[attribute] = "-888"
    np.testing.assert_array_equal(read_matrices(tmp_path / "a.h5")["matrices"], np.where(X > 1, np.nan, X))


def test_flags_and_positions_beside_a_netcdf_variable_need_no_key(tmp_path):
    dims = ("time", "y", "x")
    variables = {"air": (dims, X, {"ancillary_variables": "qc"}), "qc": (dims, np.zeros(X.shape, "i1"))}
    variables["lat"] = dims[1:], X[0], {"units": "degrees_north"}
    hours = "time", 17522904 + np.arange(len(X)), {"units": "hours since 1-1-1 00:00:0.0"}
    xr.Dataset(variables, {"time": hours}).to_netcdf(tmp_path / "a.nc")
    with warnings.catch_warnings(action="error"):
        np.testing.assert_array_equal(read_matrices(tmp_path / "a.nc")["matrices"], X)


NIFTI = (348).to_bytes(4, "little") + bytes(340) + b"n+1\0" + bytes(range(200))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (NIFTI, "a NIfTI image"),
        (gzip.compress(NIFTI), "a NIfTI image"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "a file of R's own"),
        (b"SIMPLE  =                    T", "a FITS file"),
        (b"LASF" + X.tobytes(), "in a format that is not read"),
        (b"NRRD0004\ntype: float\n\n" + X.tobytes(), "in a format that is not read"),
    ],
    ids=["nii", "nii.gz", "rda", "fits", "other", "under a header"],
)
def test_a_format_that_is_not_read_is_named_with_those_that_are(tmp_path, content, cause):
    (tmp_path / "scan").write_bytes(content)
    with pytest.raises(UserError, match=f"it is {cause}.*These formats are read: .*netCDF"):
        read_matrices(tmp_path / "scan")


def test_a_strict_workbook_is_not_called_damaged(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", '<workbook xmlns="http://purl.oclc.org/ooxml/spreadsheetml/main"/>')
    with pytest.raises(UserError, match=r"not read: .*Strict Open XML"):
        read_series(tmp_path / "a.xlsx")
