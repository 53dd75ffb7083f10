"""Each array format is written by its own library, changed by us, and read by that library again."""

import struct
import zipfile

import h5py
import netCDF4
import numpy as np
import pytest
from scipy.io import loadmat, savemat

from kronbench import read_matrices
from kronbench.errors import UserError
from kronbench.formats.arrays import npy
from kronbench.formats.coding import Coding, equal_to

SHAPE = (5, 4, 6)
TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
seeds = pytest.mark.parametrize("seed", range(20))


def numbers(rng, dtype):
    values = rng.uniform(1, 90, SHAPE).astype(dtype)
    return values + 2**60 if values.dtype.str[1:] in ("i8", "u8") else values  # past what a double holds


def assert_only_changed(old, new, changed):
    assert (new.dtype, new[~changed].tobytes()) == (old.dtype, old[~changed].tobytes())
    assert (new[changed] == 99).all()


@seeds
def test_npy_and_npz(tmp_path, rng, rewrite):
    old = numbers(rng, rng.choice(["<", ">"]) + rng.choice([*TYPES, "f2"])).copy(rng.choice(["C", "F"]))
    np.save(tmp_path / "in.npy", old)
    changed, _ = rewrite(tmp_path / "in.npy", tmp_path / "out.npy")
    assert_only_changed(old, new := np.load(tmp_path / "out.npy"), changed)
    assert new.flags.f_contiguous == old.flags.f_contiguous

    rng.choice([np.savez, np.savez_compressed])(tmp_path / "in.npz", note=["é"], x=old)
    changed, _ = rewrite(tmp_path / "in.npz", tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as file, zipfile.ZipFile(tmp_path / "in.npz") as before:
        assert_only_changed(old, file["x"], changed)
        assert file["note"] == ["é"]
        assert file.zip.getinfo("x.npy").compress_type == before.getinfo("x.npy").compress_type


@seeds
def test_hdf5(tmp_path, rng, rewrite):
    old, compression = (
        numbers(rng, rng.choice(["<", ">"]) + rng.choice(TYPES)),
        rng.choice([None, "gzip", "lzf"]),
    )
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("g/x", data=old, compression=compression, fletcher32=True).attrs["units"] = "K"
        file["other"], file.attrs["by"] = [1, 2], "me"
    changed, _ = rewrite(tmp_path / "in.h5", tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        assert_only_changed(old, file["g/x"][...], changed)
        kept = file["g/x"].compression, file["g/x"].attrs["units"], file.attrs["by"], list(file["other"])
    assert kept == (compression, "K", "me", [1, 2])


@pytest.mark.parametrize("declared", [{"_FillValue": -9}, {"missing_value": [-9]}, {"valid_min": 0}, None])
def test_what_hdf5_declares_missing_is_a_gap(tmp_path, declared):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        item = file.create_dataset("x", (1, 1, 2), "i2", [[[-9, 3]]], fillvalue=None if declared else -9)
        item.attrs.update(declared or {})
    np.testing.assert_array_equal(read_matrices(tmp_path / "in.h5")["matrices"], [[[np.nan, 3]]])


def described(file):
    """Everything in a netCDF file but the values of x."""
    file.set_auto_maskandscale(False)
    variables = {
        name: (
            v.dtype,
            v.dimensions,
            v.filters(),
            v.endian(),
            repr(v.__dict__),
            name == "x" or v[...].tolist(),
        )
        for name, v in file.variables.items()
    }
    return file.data_model, file.__dict__, repr(file.dimensions), variables


@pytest.mark.parametrize("seed", range(40))
def test_netcdf(tmp_path, rng, rewrite):
    model = rng.choice(
        ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4", "NETCDF4"]
    )
    dtype = np.dtype(
        rng.choice(TYPES if model in ("NETCDF4", "NETCDF3_64BIT_DATA") else ["i1", "i2", "i4", "f4", "f8"])
    )
    values, gaps, storage = rng.uniform(1, 90, SHAPE).round(), rng.random(SHAPE) < 0.1, {}
    if model == "NETCDF4":
        storage = {"compression": rng.choice([None, "zlib", "zstd"]), "endian": rng.choice(["big", "little"])}
        dtype = dtype.newbyteorder(storage["endian"])
    marking = rng.choice(
        ["_FillValue", "missing_value", "valid_range", "valid_max", "default"][: 4 + (dtype.itemsize > 1)]
    )
    with netCDF4.Dataset(tmp_path / "in.nc", "w", format=model) as file:
        file.setncatts({"mode": "survey", "title": "é"})
        for dim, side in zip("tyz", (rng.choice([None, SHAPE[0]]), *SHAPE[1:]), strict=True):
            file.createDimension(dim, side)
        file.createVariable("height", "f8")[...] = 2
        file.createVariable("t", "i2", "t")[:] = np.arange(SHAPE[0])
        x = file.createVariable(
            "x", dtype, tuple("tyz"), fill_value=120 if marking == "_FillValue" else None, **storage
        )
        if marking in ("missing_value", "valid_range", "valid_max"):
            x.setncattr(
                marking,
                np.array({"missing_value": 120, "valid_range": [0, 110]}.get(marking, 110), dtype.str[1:]),
            )
        x[:] = np.ma.masked_array(values, gaps) if marking == "default" else np.where(gaps, 120, values)
        if rng.random() < 0.5:
            x.scale_factor, x.add_offset = np.float32(0.5), np.float32(60)
    with netCDF4.Dataset(tmp_path / "in.nc") as old:
        theirs, before, raw = old["x"][:], described(old), old["x"][:]
    assert (theirs.mask == gaps).all()
    np.testing.assert_array_equal(
        read_matrices(tmp_path / "in.nc")["matrices"], theirs.astype(float).filled(np.nan)
    )

    changed, _ = rewrite(tmp_path / "in.nc", tmp_path / "out.nc")
    with netCDF4.Dataset(tmp_path / "out.nc") as new:
        assert (new["x"][:].filled(0)[changed] == 99).all()
        assert described(new) == before
        assert new["x"][:][~changed].tobytes() == raw[~changed].tobytes()


def small_netcdf(path, stored, **attrs):
    with netCDF4.Dataset(path, "w") as file:
        for dim, side in zip("tyz", (1, 1, len(stored)), strict=True):
            file.createDimension(dim, side)
        file.createVariable("x", stored.dtype, tuple("tyz"), fill_value=attrs.pop("_FillValue", None))[:] = (
            stored
        )
        file["x"].setncatts(attrs)
    return path


@pytest.mark.parametrize(
    ("stored", "attrs", "read", "fill", "written"),
    [
        (np.int16([-9999, 5]), {"valid_range": np.int16([0, 1000])}, [np.nan, 5], 1e4, 1000),
        (np.int16([0, 5]), {"_FillValue": 0, "scale_factor": 0.5}, [np.nan, 2.5], 0.1, 1),
        (np.int8([-1, -2]), {"_FillValue": -1, "_Unsigned": "true"}, [np.nan, 254], 300, -2),
        (np.int16([9000, 500]), {"valid_range": [0.0, 60.0], "scale_factor": 0.1}, [np.nan, 50], 70, 600),
        (np.float32([-999.9, 5]), {"missing_value": -999.9, "valid_min": 0.0}, [np.nan, 5], -3, 0),
    ],
)
def test_a_netcdf_fill_is_valid_and_never_reads_as_a_gap(
    tmp_path, rewrite, stored, attrs, read, fill, written
):
    path = small_netcdf(tmp_path / "in.nc", stored, **attrs)
    np.testing.assert_allclose(read_matrices(path)["matrices"][0, 0], read)
    rewrite(path, tmp_path / "out.nc", fill)
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        file.set_auto_maskandscale(False)
        assert file["x"][0, 0, 0] == written


def test_white_pixels_in_a_netcdf_are_no_gaps(tmp_path):
    read = read_matrices(small_netcdf(tmp_path / "in.nc", np.uint8([255, 3])))["matrices"]
    np.testing.assert_array_equal(read, np.uint8([[[255, 3]]]), strict=True)


def test_hdf5_with_named_axes_that_netcdf_did_not_write(tmp_path, rng, rewrite):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"] = old = numbers(rng, "f4")
        for axis, name in enumerate("tyz"):
            file[name] = np.arange(SHAPE[axis])
            file[name].make_scale(name)
            file["x"].dims[axis].attach_scale(file[name])
    changed, _ = rewrite(tmp_path / "in.h5", tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        assert_only_changed(old, file["x"][...], changed)


@seeds
def test_matlab(tmp_path, rng, rewrite, save_arrays):
    old, nested = numbers(rng, rng.choice(TYPES)), rng.random() < 0.5
    contents = {
        "note": {"by": "me"},
        "s" if nested else "x": {"unit": "K", "x": old} if nested else old,
        "ok": True,
    }
    savemat(tmp_path / "in.mat", contents, do_compression=rng.random() < 0.5)
    changed, _ = rewrite(tmp_path / "in.mat", tmp_path / "out.mat", sample_axis=0)
    new = loadmat(tmp_path / "out.mat", simplify_cells=True)
    assert_only_changed(old, (new["s"] if nested else new)["x"], changed)
    assert (new["note"], new["ok"], new.get("s", {"unit": "K"})["unit"]) == ({"by": "me"}, 1, "K")

    changed, _ = rewrite(path := save_arrays("mat73", x=old), tmp_path / "out73.mat", sample_axis=0)
    with h5py.File(tmp_path / "out73.mat") as file:
        assert_only_changed(old, file["x"][...].T, changed)
    assert (tmp_path / "out73.mat").read_bytes()[:128] == path.read_bytes()[:128]


@pytest.mark.parametrize("order", "<>")
def test_matlab_in_either_byte_order_beside_an_object(tmp_path, rng, rewrite, order):
    def element(kind, body):
        return struct.pack(f"{order}II", kind, len(body)) + body + bytes(-len(body) % 8)

    def variable(kind, *parts):
        return element(14, element(6, struct.pack(f"{order}II", kind, 0)) + b"".join(parts))

    def array(kind, name, values):  # whole numbers are stored as bytes, whatever their class
        shape = element(5, struct.pack(f"{order}{values.ndim}i", *values.shape))
        return variable(kind, shape, element(1, name), element(2, values.astype("u1").tobytes("F")))

    old, handle = numbers(rng, "u1").astype(float), array(13, b"", np.ones((6, 1)))
    names = (element(1, name) for name in (b"label", b"MCOS", b"categorical"))
    body, objects = array(6, b"x", old) + variable(17, *names, handle), array(9, b"", np.ones((1, 8)))
    header = b"MATLAB 5.0".ljust(116) + struct.pack(f"{order}QHH", 128 + len(body), 0x100, 0x4D49)
    (tmp_path / "in.mat").write_bytes(header + body + objects)
    with pytest.raises(UserError, match="label is a MATLAB categorical"):
        read_matrices(tmp_path / "in.mat", sample_axis=0)
    changed, _ = rewrite(tmp_path / "in.mat", tmp_path / "out.mat", sample_axis=0, labels=False)
    assert_only_changed(old, loadmat(tmp_path / "out.mat", variable_names="x")["x"].astype(float), changed)
    content = (tmp_path / "out.mat").read_bytes()
    assert content[struct.unpack_from(f"{order}Q", content, 116)[0] :] == objects


def test_the_handle_of_a_matlab_object_is_no_label(save_arrays):
    with h5py.File(path := save_arrays("mat73", x=np.ones((6, 2, 3)), label=np.arange(6)), "r+") as file:
        file["label"].attrs.update(MATLAB_class=np.bytes_("categorical"), MATLAB_object_decode=3)
    with pytest.raises(UserError, match="label is a MATLAB categorical"):
        read_matrices(path)


def test_a_copy_that_does_not_read_back_is_refused(save_arrays, tmp_path, rng, rewrite, monkeypatch):
    monkeypatch.setattr(npy, "copy", lambda old, new, patch: np.save(new, patch(np.load(old)) + 1))
    with pytest.raises(UserError, match="did not keep its observed entries"):
        rewrite(save_arrays("npy", x=numbers(rng, "f8")), tmp_path / "out.npy")


def test_fills_are_rounded_into_range_and_never_mark_a_gap():
    values = np.array([-40, 0.2, 6.6, 99.9, 300])
    assert Coding().encode(values, np.dtype("u1")).tolist() == [0, 0, 7, 100, 255]
    assert Coding().encode(values, np.dtype("u1"), [0, 100, 255]).tolist() == [1, 1, 7, 99, 254]
    assert 0 < Coding(low=0).encode(values, np.dtype("f4"), [0])[0] < 1e-30


def test_a_marker_is_compared_in_the_stored_type():
    assert equal_to(np.float32([-999.9, 1]), [-999.9]).tolist() == [True, False]
    assert equal_to(np.uint8([255, 0, 7]), [-1, 0.5, 7]).tolist() == [False, False, True]
