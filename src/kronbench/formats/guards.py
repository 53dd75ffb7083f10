"""Limits on decoded size, and errors that name the file at fault."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from kronbench.errors import UserError

MAX_ENTRIES = 2**30  # numbers in one data set
MAX_PIXELS = 80_000_000  # in one image
MAX_FILES = 1_000_000  # in one folder or archive
MAX_BYTES = 2**33  # of one array, or of all the files in an archive
MAX_FILE_BYTES = 2**31  # of one image file
MAX_TEXT_BYTES = 2**30  # of a text table, after decompression
FLOAT_BYTES = 8


def check_limit(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise UserError(f"it needs {amount:,} {unit} or more, past the limit of {limit:,}. Use a part of it.")


def check_size(shape: Sequence[int], itemsize: int = 1) -> None:
    """Refuse an array by its declared shape, before anything is allocated."""
    entries = math.prod(map(int, shape))
    check_limit(entries, MAX_ENTRIES, "entries")
    check_limit(entries * itemsize, MAX_BYTES, "bytes")


@contextmanager
def blame(name: object, writing: bool = False) -> Iterator[None]:
    """Put the file's name before any error. Decoders meet damage with exceptions of every type."""
    prefix = "" if name is None else f"{name}: "
    try:
        yield
    except UserError as error:
        raise UserError(f"{prefix}{error}") from None
    except MemoryError:
        raise UserError(f"{prefix}it does not fit in this machine's memory. Use a part of it.") from None
    except Exception as error:
        cause = str(error) or type(error).__name__
        if writing:
            raise UserError(f"{prefix}its copy could not be written ({cause}).") from error
        if isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError):
            raise UserError(f"{prefix}{error.strerror}.") from None
        if isinstance(error, NotImplementedError):
            raise UserError(f"{prefix}it uses a feature that is not read ({cause}).") from error
        raise UserError(f"{prefix}it is truncated or damaged ({cause}). Get a fresh copy.") from error


def listed(items: Iterable[object], most: int = 12) -> str:
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def sides(shape: Iterable[int]) -> str:
    return "x".join(map(str, shape))
