"""The kind of a file, from its first bytes: extensions are often absent or wrong."""

import re
import tarfile
import zipfile
from pathlib import Path

import h5py

from kronbench.errors import UserError
from kronbench.formats.arrays.file import ARRAY_FORMATS
from kronbench.formats.images.archives import ARCHIVE_SUFFIXES
from kronbench.formats.images.picture import IMAGE_SUFFIXES, image_format
from kronbench.formats.tables import excel, text

SIGNATURES = {
    "npy": rb"\x93NUMPY",
    "mat73": rb"MATLAB 7\.3",
    "mat": rb"MATLAB 5|.{124}(\0\x01IM|\x01\0MI)",
    "netcdf": rb"CDF[\x01\x02\x05]",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "gzip": rb"\x1f\x8b",
}
# Sound files that are not read, and what to do with each.
REFUSED = {
    rb"\x80[\x02-\x05]": "a pickle, which could run code and is never opened. Save it with numpy.save",
    rb"\xd0\xcf\x11\xe0": "an old Excel file, or a locked one. Save it as .xlsx, without a password",
    rb"\x0e\x03\x13\x01": "an HDF4 file. Convert it with h4toh5",
    rb"GRIB": "a GRIB file. Convert it to netCDF",
    rb"PAR1": "a Parquet file. Save it as CSV",
    rb"ARROW1": "a Feather file. Save it as CSV",
    rb"SQLite format 3": "a database. Export its table as CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "packed. Unpack it first",
    rb"RIFF....WEBP|....ftyp(avif|hei|mif1)|\0{3}\x0cjP  ": "WebP, HEIF or JPEG 2000. Save it as PNG or TIFF",
    rb".{128}DICM": "a DICOM image. Save it as TIFF",
    rb"SIMPLE  =": "a FITS file. Save its array as .npy",
    rb"# Created by Octave|Octave-1-": "in Octave's own format. Save it with -v7",
    rb"([\0\n\x14\x1e(2]\0\0\0|\0\0[\x03\x04].).{8}\0{4}": "a MATLAB file of version 4. Save it with -v7",
}
HEAD_BYTES = 132
BINARY_SUFFIXES = {
    *(suffix for format in ARRAY_FORMATS.values() for suffix in format.SUFFIXES),
    *IMAGE_SUFFIXES,
    *(".zip", ".tar", ".tgz"),
}
# Those that name a format. Any kind of file may be called .dat.
KNOWN_SUFFIXES = {*BINARY_SUFFIXES, *excel.SUFFIXES, *text.SUFFIXES, *ARCHIVE_SUFFIXES["tar"]} - {".dat"}


def identify(path: Path) -> str:
    if path.is_dir():
        return "folder"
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
    for start, refusal in REFUSED.items():
        if kind is None and re.match(start, head, re.DOTALL):
            raise UserError(f"it is {refusal}.")
    if kind is None and path.suffix.lower() in BINARY_SUFFIXES:
        raise UserError(f"it does not start as a {path.suffix} file does: it is damaged, or of another kind.")
    return kind or "text"


def _zip_kind(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if excel.WORKBOOK in names:
        return "excel"
    if "content.xml" in names or "xl/workbook.bin" in names:
        raise UserError("it is a spreadsheet of a kind that is not read. Save it as .xlsx or as CSV.")
    return "npz" if names and all(name.endswith(".npy") for name in names) else "zip"
