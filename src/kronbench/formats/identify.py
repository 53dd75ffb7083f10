"""The kind of a file, from its first bytes: extensions are often absent or wrong."""

import gzip
import re
import tarfile
import zipfile
from pathlib import Path

import h5py

from kronbench.errors import UserError
from kronbench.formats.arrays import zarr_store
from kronbench.formats.arrays.file import ARRAY_FORMATS
from kronbench.formats.images.archives import ARCHIVE_SUFFIXES
from kronbench.formats.images.picture import IMAGE_SUFFIXES, image_format
from kronbench.formats.tables import text
from kronbench.formats.tables.excel_xml import WORKBOOK
from kronbench.formats.tables.reading import TABLE_SUFFIXES

SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "mat73": rb"MATLAB 7\.3",
    "mat": rb"MATLAB 5|.{124}(\0\x01IM|\x01\0MI)",
    "netcdf": rb"CDF[\x01\x02\x05]",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "parquet": rb"PAR1[^\t\n\r -~]",
    "gzip": rb"\x1f\x8b",
}
READ = (
    "text tables, .xlsx, Parquet, .npy, .npz, HDF5, netCDF, Zarr, MATLAB v5 to v7.3, "
    "and TIFF, PNG, JPEG, GIF, BMP and PGM images"
)
# Sound files that are not read, and what to do with each.
REFUSED = {
    rb"\x80[\x02-\x05]": "a pickle, which could run code and is never opened. Save it with numpy.save",
    rb"\xd0\xcf\x11\xe0": "an old Excel file, or a locked one. Save it as .xlsx, without a password",
    rb"\x0e\x03\x13\x01": "an HDF4 file. Convert it with h4toh5",
    rb"GRIB": "a GRIB file. Convert it to netCDF",
    rb"ARROW1": "a Feather file. Save it as CSV",
    rb"SQLite format 3": "a database. Export its table as CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "packed. Unpack it first",
    rb"RIFF....WEBP|....ftyp(avif|hei|mif1)|\0{3}\x0cjP  ": "WebP, HEIF or JPEG 2000. Save it as PNG or TIFF",
    rb".{128}DICM": "a DICOM image. Save it as TIFF",
    rb"SIMPLE  =": "a FITS file. Save its array as .npy",
    rb".{344}n[+i]1\0|.{4}n[+i]2\0": "a NIfTI image. Save its array as .npy",
    rb"RD[ABX][23]\n|[ABX]\n\0{3}[\x02\x03]": "a file of R's own. Save it as CSV or netCDF",
    rb"# Created by Octave|Octave-1-": "in Octave's own format. Save it with -v7",
    rb"([\0\n\x14\x1e(2]\0\0\0|\0\0[\x03\x04].).{8}\0{4}": "a MATLAB file of version 4. Save it with -v7",
}
HDF5, WIDE = rb"\x89HDF", (b"\xff\xfe", b"\xfe\xff")  # how HDF5 and UTF-16 start
HEAD_BYTES = 4096
CONTROL = rb"[\x01-\x08\x0e-\x19\x1c-\x1f]"  # a tenth of the bytes of most binary files, and none of a table
MOST_CONTROL = 0.03
# Text with NUL bytes in it: UTF-16, or a logger's lines after a power cut.
TEXT = rb"^\0?([\t-~]\0){8}|[^\0-\x08\n]{3}\n[^\0-\x08\n]{3}"
BINARY_SUFFIXES = {
    *(suffix for format in ARRAY_FORMATS.values() for suffix in format.SUFFIXES),
    *IMAGE_SUFFIXES,
    *(".zip", ".tar", ".tgz"),
} - {".zarr"}
# Those that name a format. Any kind of file may be called .dat.
KNOWN_SUFFIXES = {*BINARY_SUFFIXES, *TABLE_SUFFIXES, *ARCHIVE_SUFFIXES["tar"]} - {".dat"}


def identify(path: Path) -> str:
    if path.is_dir():
        return "zarr" if any((path / mark).is_file() for mark in zarr_store.MARKS) else "folder"
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise UserError("it is empty.")
    known = (kind for kind, start in SIGNATURES.items() if re.match(start, head, re.DOTALL))
    kind = "image" if image_format(head) else next(known, None)
    if kind == "zip":
        return _zip_kind(path)
    if kind is None and h5py.is_hdf5(path):
        with h5py.File(path, locking=False) as file:
            named_axes = any("DIMENSION_LIST" in file[name].attrs for name in file if file.get(name))
            return "netcdf" if "_NCProperties" in file.attrs or named_axes else "hdf5"
    if kind in (None, "gzip") and tarfile.is_tarfile(path):
        return "tar"
    if kind in (None, "gzip"):
        with (gzip.open if kind else open)(path, "rb") as file:  # R and NIfTI pack their files
            _refuse_unread(file.read(HEAD_BYTES), path.suffix)
    return kind or "text"


def _refuse_unread(head: bytes, suffix: str) -> None:
    for start, refusal in REFUSED.items():
        if re.match(start, head, re.DOTALL):
            raise UserError(f"it is {refusal}. These formats are read: {READ}.")
    if suffix.lower() in BINARY_SUFFIXES:
        raise UserError(f"it does not start as a {suffix} file does: it is damaged, or of another kind.")
    if image_format(head) or any(re.match(start, head, re.DOTALL) for start in (*SIGNATURES.values(), HDF5)):
        raise UserError("it is packed with gzip. Unpack it first.")
    is_mostly_text = len(re.findall(CONTROL, head)) <= MOST_CONTROL * len(head) + 1
    if not (head.startswith(WIDE) or (is_mostly_text and (b"\0" not in head or re.search(TEXT, head)))):
        raise UserError(f"it is in a format that is not read. These formats are read: {READ}.")


def _zip_kind(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names, size = archive.namelist(), sum(entry.file_size for entry in archive.infolist())
        is_table = 2 * sum(text.tables_in(archive).values()) > size
        start = archive.open(WORKBOOK).read(HEAD_BYTES) if WORKBOOK in names else b""
    is_strict = b"purl.oclc.org/ooxml" in start
    if WORKBOOK in names and not is_strict:
        return "excel"
    if is_strict or "content.xml" in names or "xl/workbook.bin" in names:
        raise UserError(
            "it is a kind of spreadsheet that is not read: OpenDocument, binary or Strict Open XML. "
            f"Save it as an ordinary .xlsx workbook. These formats are read: {READ}."
        )
    if any(name.endswith(zarr_store.MARKS) for name in names):
        raise UserError("it is a zipped Zarr store. Unpack it, and give the folder.")
    if is_table and not any(name.lower().endswith(tuple(IMAGE_SUFFIXES)) for name in names):
        return "zipped"
    return "npz" if names and all(name.endswith(".npy") for name in names) else "zip"
