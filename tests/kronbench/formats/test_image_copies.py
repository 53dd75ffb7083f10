"""Each image format is written by its own library, changed by us, and read by that library again."""

import shutil
import zipfile

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from kronbench import read_matrices
from kronbench.errors import UserError

OWN_TAGS = [(315, "s", 0, "me"), (65000, "d", 3, (0.5, 0.5, 0))]
LOWEST = float(np.finfo("f4").min)
PLACE_TAGS = {"StripOffsets", "StripByteCounts", "TileOffsets", "TileByteCounts"}


@pytest.fixture
def colour(rng):
    walks = rng.normal(size=(20, 18, 3)).cumsum(axis=0)
    return Image.fromarray((20 + 200 * (walks - walks.min()) / np.ptp(walks)).astype(np.uint8))


def tiff_contents(path):
    with tifffile.TiffFile(path) as file:
        pages = [page.aspage() for page in file.pages]
        tags = [
            {tag.name: repr(tag.value) for tag in page.tags if tag.name not in PLACE_TAGS} for page in pages
        ]
        return file.asarray(), (file.byteorder, file.is_bigtiff, file.series[0].axes, tags)


@pytest.mark.parametrize("seed", range(60))
def test_tiff(tmp_path, rng, rewrite):
    dtype = np.dtype(rng.choice(["i1", "u1", "i2", "u2", "i4", "u4", "f2", "f4", "f8"]))
    bands, planar = rng.choice([1, 1, 2, 3, 4, 5]), rng.choice(["contig", "separate"])
    truth = rng.uniform(1, 90, (rng.integers(1, 4), 20, 37, bands)).astype(dtype)
    compression = rng.choice([None, "lzw", "zlib", "packbits", "zstd", "lzma"])
    options = {
        "byteorder": rng.choice(["<", ">"]),
        "bigtiff": rng.random() < 0.3,
        "compression": compression,
        "predictor": bool(compression and rng.random() < 0.5),
        "photometric": "rgb" if bands == 3 else rng.choice(["minisblack", "miniswhite"]),
        "planarconfig": planar if bands > 1 else None,
        **rng.choice([{}, {"tile": (16, 32)}, {"rowsperstrip": 3}]),
    }

    def as_stored(stack):
        return np.moveaxis(stack, -1, 1) if planar == "separate" and bands > 1 else stack

    stored = as_stored(truth)[..., 0] if bands == 1 else as_stored(truth)
    tifffile.imwrite(tmp_path / "in.tif", stored, resolution=(2.5, 4), extratags=OWN_TAGS, **options)
    read = read_matrices(tmp_path / "in.tif", colour="keep")["matrices"].values
    np.testing.assert_array_equal(read, truth[..., 0] if bands == 1 else truth, strict=True)

    changed, losses = rewrite(tmp_path / "in.tif", tmp_path / "out.tif")
    (old, before), (new, after) = tiff_contents(tmp_path / "in.tif"), tiff_contents(tmp_path / "out.tif")
    np.testing.assert_array_equal(new, np.where(as_stored(changed), 99, old), strict=True)
    assert (after, losses) == (before, [])


@pytest.mark.parametrize(
    "flavour",
    [
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {
            "imagej": True,
            "colormap": np.arange(3 * 256, dtype="u2").reshape(3, 256) * 80,
            "photometric": None,
        },
        {"ome": True, "compression": "lzw"},
    ],
)
def test_a_microscopes_stack_keeps_its_values_axes_and_colours(tmp_path, rng, rewrite, flavour):
    stack = rng.integers(90, size=(3, 5, 7, 6), dtype="u1")
    options = {"photometric": "minisblack", "metadata": {"axes": "TZYX"}} | flavour
    tifffile.imwrite(tmp_path / "in.tif", stack, **options)
    np.testing.assert_array_equal(read_matrices(tmp_path / "in.tif")["matrices"], stack.reshape(15, 7, 6))
    changed, _ = rewrite(tmp_path / "in.tif", tmp_path / "out.tif")
    new, after = tiff_contents(tmp_path / "out.tif")
    np.testing.assert_array_equal(new, np.where(changed.reshape(stack.shape), 99, stack))
    assert after == tiff_contents(tmp_path / "in.tif")[1]


def test_the_nodata_of_a_geotiff_is_a_gap_and_no_fill(tmp_path, rewrite):
    tifffile.imwrite(tmp_path / "in.tif", np.int16([[0, 5], [6, 7]]), extratags=[(42113, "s", 0, "0")])
    np.testing.assert_array_equal(read_matrices(tmp_path / "in.tif")["matrices"], [[[np.nan, 5], [6, 7]]])
    rewrite(tmp_path / "in.tif", tmp_path / "out.tif", value=0.2)
    assert tifffile.imread(tmp_path / "out.tif")[0, 0] == 1


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("-3.4028234663852886e+38", LOWEST),
        ("-3.40282e+38", LOWEST),
        ("-1.79769e+308", LOWEST),
        ("-3.4e+38", -3.4e38),
        ("-1.#QNAN", np.nan),
        ("", np.nan),
    ],
)
def test_nodata_is_read_as_gis_programs_spell_it(tmp_path, caplog, text, stored):
    tifffile.imwrite(
        tmp_path / "in.tif", np.float32([[stored, 5], [6, 7]]), extratags=[(42113, "s", 0, text)]
    )
    np.testing.assert_array_equal(read_matrices(tmp_path / "in.tif")["matrices"], [[[np.nan, 5], [6, 7]]])
    assert not caplog.records


def test_the_tiles_that_a_sparse_geotiff_leaves_out_are_gaps(tmp_path, rewrite):
    layout = {"shape": (16, 32), "dtype": "f4", "tile": (16, 16), "compression": "zlib"}
    tiles = iter([np.full((16, 16), 99, "f4"), None])
    tifffile.imwrite(tmp_path / "in.tif", tiles, extratags=[(42113, "s", 0, str(LOWEST))], **layout)
    assert np.isnan(read_matrices(tmp_path / "in.tif")["matrices"][0, :, 16:]).all()
    rewrite(tmp_path / "in.tif", tmp_path / "out.tif")
    assert (tifffile.imread(tmp_path / "out.tif") == 99).all()


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_what_a_geotiffs_mask_hides_is_a_gap_and_shows_once_filled(
    tmp_path, colour, rng, rewrite, compression
):
    pixels, valid = np.asarray(colour), rng.random((20, 18)) < 0.9
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        file.write(pixels, metadata=None)
        file.write(valid, subfiletype=4, photometric="mask", compression=compression, metadata=None)
    read = read_matrices(tmp_path / "in.tif", colour="keep")["matrices"][0]
    np.testing.assert_array_equal(read, np.where(valid[..., None], pixels, np.nan))
    changed, losses = rewrite(tmp_path / "in.tif", tmp_path / "out.tif")
    np.testing.assert_array_equal(
        tifffile.imread(tmp_path / "out.tif", key=0), np.where(changed[0], 99, pixels)
    )
    assert tifffile.imread(tmp_path / "out.tif", key=1).all()
    assert not losses


def test_a_lossy_tiff_becomes_lossless_and_says_so(tmp_path, colour, rewrite):
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        file.write(np.asarray(colour), compression="jpeg")
        file.write(np.asarray(colour)[::2, ::2], subfiletype=1)
    changed, losses = rewrite(tmp_path / "in.tif", tmp_path / "out.tif")
    old, new = (tifffile.imread(tmp_path / name, key=0) for name in ("in.tif", "out.tif"))
    np.testing.assert_array_equal(new, np.where(changed[0], 99, old))
    with Image.open(tmp_path / "out.tif") as image:
        np.testing.assert_array_equal(image, new)
    assert ["JPEG compression became Deflate" in losses[0], "overviews" in losses[1]] == [True, True]


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        *(("PNG", mode, {}) for mode in ["L", "LA", "RGB", "RGBA", "P", "I;16", "1"]),
        *(("TIFF", mode, {}) for mode in ["L", "LA", "RGB", "RGBA", "P", "I;16", "I", "F", "1"]),
        *(("TIFF", mode, {"compression": "tiff_lzw"}) for mode in ["L", "RGB", "P"]),
        ("TIFF", "1", {"compression": "group4"}),
        ("PNG", "P", {"bits": 4}),
        *(("BMP", mode, {}) for mode in ["L", "RGB", "P"]),
        *[("GIF", "P", {"comment": b"by me"}), ("GIF", "L", {}), ("PPM", "L", {}), ("PPM", "RGB", {})],
    ],
)
def test_a_picture_keeps_its_format_mode_and_metadata(tmp_path, colour, rewrite, format, mode, options):
    picture = (
        colour.quantize(16) if "bits" in options else (colour.convert("L") if mode == "I;16" else colour)
    )
    (notes := PngImagePlugin.PngInfo()).add_text("Author", "me")
    notes.add(b"gAMA", (45455).to_bytes(4))
    picture.convert(mode).save(tmp_path / "in", format, dpi=(300, 300), pnginfo=notes, **options)
    changed, losses = rewrite(tmp_path / "in", tmp_path / "out")
    kept = ~changed[0].reshape(20, 18, -1).any(axis=2)
    with Image.open(tmp_path / "in") as old, Image.open(tmp_path / "out") as new:
        assert (new.format, new.mode) == (old.format, old.mode)
        assert (new.info == old.info and not losses) or "CCITT" in losses[0]
        np.testing.assert_array_equal(np.asarray(new)[kept], np.asarray(old)[kept])
    fills = read_matrices(tmp_path / "out", colour="keep")["matrices"].values[changed]
    assert np.abs(fills - (0.0 if mode == "1" else 99.0)).mean() <= (
        25 if mode == "P" or format == "GIF" else 0
    )


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_a_deep_png_keeps_its_low_bytes(tmp_path, rng, rewrite, channels):
    old = rng.integers(2**16, size=(6, 5, channels), dtype="u2")
    imagecodecs.imwrite(tmp_path / "in.png", old)
    changed, _ = rewrite(tmp_path / "in.png", tmp_path / "out.png")
    old[..., : 3 if channels > 2 else 1][np.atleast_3d(changed[0])] = 99
    np.testing.assert_array_equal(imagecodecs.imread(tmp_path / "out.png"), old)


@pytest.mark.parametrize(
    "content", [b"P5\n# a camera\n2 1\n4095\n\x0f\xff\x0f\xff", b"P2\n2 1\n4095\n4095 4095\n"]
)
def test_a_pgm_keeps_its_header_and_white_level(tmp_path, rng, rewrite, content):
    (tmp_path / "in.pgm").write_bytes(content)
    assert any(rewrite(tmp_path / "in.pgm", tmp_path / "out.pgm", value=5000)[0].any() for _ in range(50))
    assert (tmp_path / "out.pgm").read_bytes() == content


@pytest.mark.parametrize(
    "names", [("a.jpg", "b.png"), ("a.jpg", "b.tif"), ("a.png", "b.png"), ("a.tif", "b.tif")]
)
def test_a_turned_photo_stays_upright_and_keeps_its_exif_or_names_the_loss(tmp_path, colour, rewrite, names):
    (exif := Image.Exif()).update({274: 6, 272: "Box"})
    old, new = (tmp_path / name for name in names)
    colour.save(old, exif=exif)
    changed, losses = rewrite(old, new)
    before, after = (read_matrices(path, colour="keep")["matrices"].values for path in (old, new))
    np.testing.assert_array_equal(after, np.where(changed, 99, before))
    with Image.open(new) as image:
        assert image.getexif().get(272) == "Box" if not losses else "loses its exif" in losses[0]


@pytest.mark.parametrize(("packing", "name"), [(None, "out"), ("zip", "out.zip"), ("gztar", "out.tar.gz")])
def test_a_folder_or_archive_keeps_its_other_files_and_jpeg_becomes_png(
    tmp_path, colour, rewrite, packing, name
):
    for member in ["a/1.png", "a/2.jpg", "b/1.bmp"]:
        (tmp_path / "in" / member).parent.mkdir(exist_ok=True, parents=True)
        colour.convert("L").save(tmp_path / "in" / member)
    for note in ["README", ".hidden"]:
        (tmp_path / "in" / note).write_text("notes")
    path = tmp_path / (shutil.make_archive(tmp_path / "in", packing, tmp_path / "in") if packing else "in")
    changed, _ = rewrite(path, tmp_path / name)
    if packing:
        shutil.unpack_archive(
            tmp_path / name, tmp_path / "out", **{"filter": "data"} if packing == "gztar" else {}
        )
    files = {
        file.relative_to(tmp_path / "out").as_posix()
        for file in (tmp_path / "out").rglob("*")
        if file.is_file()
    }
    assert files == {"README", ".hidden", "a/1.png", "a/2.jpg.png", "b/1.bmp"}
    expected = np.where(changed, 99, read_matrices(tmp_path / "in")["matrices"])
    np.testing.assert_array_equal(read_matrices(tmp_path / "out")["matrices"], expected)
    if packing == "zip":
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / name) as new:
            assert new.getinfo("README").date_time == old.getinfo("README").date_time


@pytest.mark.parametrize(("name", "dtype", "out"), [("in.jpg", "u1", "out.jpg"), ("in.tif", "f4", "out.png")])
def test_a_format_that_would_change_observed_pixels_is_refused(tmp_path, rng, rewrite, name, dtype, out):
    Image.fromarray(rng.uniform(0, 200, (7, 6)).astype(dtype)).save(tmp_path / name)
    with pytest.raises(UserError, match="bit for bit"):
        rewrite(tmp_path / name, tmp_path / out)
    assert not (tmp_path / out).exists()
