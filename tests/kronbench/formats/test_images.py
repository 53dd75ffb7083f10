import io
import shutil
import struct
import tarfile
import zipfile
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from kronbench import read_matrices, read_series
from kronbench.errors import UserError
from kronbench.formats import guards

GREY = np.random.default_rng(0).integers(0, 256, (4, 6, 5), dtype=np.uint8)
DEEP = np.random.default_rng(1).integers(0, 2**16, (3, 6, 5), dtype=np.uint16)


def matrices(path, **options):
    return read_matrices(path, **options)["matrices"].to_numpy()


def save(path, pixels, format="PNG", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, format, **options)
    return path


def png(cols, rows, depth, colour_type, raster):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", cols, rows, depth, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(raster)) + chunk(b"IEND")


@pytest.fixture
def people(tmp_path):
    for name, pixels in zip(["s2/1.png", "s2/9.png", "s2/10.png", "s10/1.png"], GREY, strict=True):
        save(tmp_path / "people" / name, pixels)
    save(tmp_path / "people/__MACOSX/s2/1.png", GREY[0, :2])
    for name in ["README", "s2/notes.txt", ".DS_Store", "s2/._1.png"]:
        (tmp_path / "people" / name).write_text("BM, of the lab")
    return tmp_path / "people"


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP", "TIFF", "PPM"])
def test_lossless_formats_need_no_extension(tmp_path, format):
    np.testing.assert_array_equal(matrices(save(tmp_path / "face", GREY[0], format)), GREY[:1], strict=True)


@pytest.mark.parametrize("packing", [None, "zip", "tar", "gztar", "xztar"])
def test_folders_and_archives_give_natural_order_and_subfolder_labels(people, packing):
    data = read_matrices(shutil.make_archive(people, packing, people.parent, "people") if packing else people)
    np.testing.assert_array_equal(data["matrices"], GREY)
    assert data["label"].values.tolist() == ["s2", "s2", "s2", "s10"]


def test_a_pattern_labels_by_file_name_or_path(people):
    assert read_matrices(people, labels=r"^(\d+)\.")["label"].values.tolist() == ["1", "9", "10", "1"]
    assert read_matrices(people, labels=r"s(\d+)/")["label"].values.tolist() == ["2", "2", "2", "10"]
    assert "label" not in read_matrices(people, labels=False)
    with pytest.raises(UserError, match=r"s2/9\.png does not match"):
        read_matrices(people, labels="^1")
    with pytest.raises(UserError, match="regular expression"):
        read_matrices(people, labels="*.png")


def test_an_image_outside_the_class_folders_is_named(people):
    save(people / "stray.png", GREY[0])
    with pytest.raises(UserError, match=r"stray\.png lies outside"):
        read_matrices(people)


def test_linked_folders_are_followed_but_not_in_circles(people, tmp_path):
    save(tmp_path / "elsewhere/1.png", GREY[0])
    (people / "s11").symlink_to(tmp_path / "elsewhere")
    (people / "s2/loop").symlink_to(people)
    assert read_matrices(people)["label"].values.tolist() == ["s2", "s2", "s2", "s10", "s11"]


@pytest.mark.parametrize(
    ("format", "options"), [("PNG", {}), ("PPM", {}), ("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"})]
)
def test_sixteen_bits_stay_intact(tmp_path, format, options):
    np.testing.assert_array_equal(
        matrices(save(tmp_path / "a", DEEP[0], format, **options)), DEEP[:1], strict=True
    )


def test_sixteen_bit_colour_keeps_its_low_byte(tmp_path):
    colour = np.moveaxis(DEEP, 0, -1)
    (tmp_path / "a.png").write_bytes(
        png(5, 6, 16, 2, b"".join(b"\0" + row.astype(">u2").tobytes() for row in colour))
    )
    tifffile.imwrite(tmp_path / "b.tif", colour, photometric="rgb")
    np.testing.assert_allclose(matrices(tmp_path), [colour @ [0.299, 0.587, 0.114]] * 2, atol=1.1)


@pytest.mark.parametrize(
    "content",
    [
        b"P5\n# a camera\n2 1\n4095\n\x0f\xff\x00\x07",
        b"P2\r\n2 1\r\n4095\r\n4095 7\r\n",
        b"P5 2 1 4095 \x0f\xff\x00\x07\n",
    ],
)
def test_twelve_bit_pgm_is_not_stretched(tmp_path, content):
    (tmp_path / "a.pgm").write_bytes(content)
    assert matrices(tmp_path).tolist() == [[[4095, 7]]]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "LA", "1"])
def test_palette_and_colour_become_grey_as_in_pillow(tmp_path, mode):
    image = Image.fromarray(np.moveaxis(GREY[:3], 0, -1)).convert(mode)
    image.save(tmp_path / "a.png")
    np.testing.assert_array_equal(matrices(tmp_path)[0], np.asarray(image.convert("L")), strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("format", "options"), [("JPEG", {}), ("PNG", {}), ("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"})]
)
def test_exif_rotation_is_applied(tmp_path, format, options, orientation):
    plain = Image.fromarray(matrices(save(tmp_path / "plain", GREY[0], format))[0])
    plain.getexif()[274] = orientation
    turned = save(tmp_path / "turned", GREY[0], format, exif=plain.getexif(), **options)
    np.testing.assert_array_equal(matrices(turned)[0], ImageOps.exif_transpose(plain))


@pytest.mark.parametrize("dtype", ["u2", "i2", "f4", "f8"])
def test_each_page_of_a_tiff_is_a_sample_of_its_own_type(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "a.tif", DEEP.astype(dtype), photometric="minisblack")
    np.testing.assert_array_equal(matrices(tmp_path / "a.tif"), DEEP.astype(dtype), strict=True)


@pytest.mark.parametrize(("odd", "told"), [(GREY[0, :3], "3x5 uint8"), (DEEP[0], "6x5 uint16")])
def test_mixed_sizes_and_depths_name_the_odd_file(people, odd, told):
    save(people / "s2/0.png", odd)
    with pytest.raises(UserError, match=f"but s2/0.png is {told}"):
        read_matrices(people)


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP", "TIFF", "PPM", "JPEG"])
@pytest.mark.parametrize("kept", [0, 0.1, 0.7])
def test_a_truncated_image_is_named(tmp_path, format, kept):
    pixels = np.random.default_rng(0).integers(0, 256, (60, 50), dtype=np.uint8)
    content = save(tmp_path / "whole", pixels, format).read_bytes()
    (tmp_path / "cut").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(UserError, match=r"cut: .*damaged"):
        read_matrices(tmp_path)


def test_a_tiff_that_lost_its_last_pages_is_refused(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", DEEP, photometric="minisblack")
    with tifffile.TiffFile(path) as file:
        end = file.pages[2].offset
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(UserError, match=r"a\.tif: it is truncated"):
        read_matrices(path)


def test_a_tar_cut_between_two_files_is_refused(people):
    path = people.with_suffix(".tar")
    with tarfile.open(shutil.make_archive(people, "tar", people)) as archive:
        end = archive.getmembers()[-1].offset
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(UserError, match=r"people\.tar: it is truncated"):
        read_matrices(path)


def test_a_pgm_with_converted_line_ends_is_refused(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5\n2 2\n255\n\x01\n\x02\x03".replace(b"\n", b"\r\n"))
    with pytest.raises(UserError, match=r"a\.pgm: .*line-end conversion"):
        read_matrices(tmp_path)


def test_an_archive_entry_outside_its_folder_is_refused_and_nothing_is_written(tmp_path):
    Image.fromarray(GREY[0]).save(content := io.BytesIO(), "PNG")
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in/a.zip", "w") as archive:
        archive.writestr("../outside.png", content.getvalue())
    with pytest.raises(UserError, match="points outside"):
        read_matrices(tmp_path / "in/a.zip")
    assert {path.name for path in tmp_path.rglob("*")} == {"in", "a.zip"}


@pytest.mark.parametrize(
    "content", [png(9999, 9999, 8, 0, b""), png(10**5, 10**5, 8, 0, b""), b"P5 99999 99999 255 "]
)
def test_a_huge_image_is_refused_by_its_header(tmp_path, content):
    (tmp_path / "huge").write_bytes(content)
    with pytest.raises(UserError, match="limit of 80,000,000"):
        read_matrices(tmp_path)


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BYTES", "MAX_FILE_BYTES", "MAX_ENTRIES"])
def test_each_limit_holds_in_an_archive(people, monkeypatch, limit):
    monkeypatch.setattr(guards, limit, 3)
    with pytest.raises(UserError, match="past the limit of 3"):
        read_matrices(shutil.make_archive(people, "zip", people))


@pytest.mark.parametrize("imagej", [False, True])
@pytest.mark.parametrize("colour", [False, True])
def test_a_tiff_stack_that_describes_only_its_first_page_is_read_whole(tmp_path, imagej, colour):
    stack = np.arange(6 * 9 * 8).astype(np.uint8 if colour else np.uint16).reshape(6, 9, 8)
    stored = np.stack([stack] * 3, axis=-1) if colour else stack
    tifffile.imwrite(path := tmp_path / "stack.tif", stored, imagej=imagej, truncate=True)
    np.testing.assert_array_equal(read_matrices(path)["matrices"], stack, strict=True)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(UserError, match="truncated"):
        read_matrices(path)


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_a_microscopes_pages_can_be_read_by_their_own_axes(tmp_path, flavour):
    stack, path = GREY.reshape(2, 2, 6, 5), tmp_path / "a.tif"
    tifffile.imwrite(path, stack, metadata={"axes": "TCYX"}, **{flavour: True})
    np.testing.assert_array_equal(read_matrices(path)["matrices"], GREY)
    np.testing.assert_array_equal(read_matrices(path, shape=(2, 6, 5))["matrices"], stack)
    np.testing.assert_array_equal(read_series(path, time_axis=0)["series"], stack.reshape(2, -1))


def test_the_gaps_of_lerc_are_not_read_as_zeros(tmp_path):
    tifffile.imwrite(tmp_path / "whole.tif", GREY[0].astype("f4"), compression="lerc")
    np.testing.assert_array_equal(read_matrices(tmp_path / "whole.tif")["matrices"], GREY[:1])
    tifffile.imwrite(
        tmp_path / "a.tif", np.where(GREY[0] > 99, np.nan, GREY[0]).astype("f4"), compression="lerc"
    )
    np.testing.assert_array_equal(matrices(tmp_path / "a.tif")[0], np.where(GREY[0] > 99, np.nan, GREY[0]))
