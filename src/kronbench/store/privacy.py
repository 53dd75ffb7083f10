"""What is made from a file is no easier to read than that file."""

import stat
from pathlib import Path


def as_private_as(made: Path, source: Path) -> None:
    """Take from the group and from others what `source` denies them. Either may be a folder."""
    facts = [path.stat() for path in _all_of(source)]
    for path in _all_of(made):
        own, denied = path.stat(), 0
        if any(not each.st_mode & stat.S_IROTH for each in facts):
            denied |= stat.S_IRWXO
        # The members of another group are mere others to the source.
        if any(
            not each.st_mode & (stat.S_IRGRP if each.st_gid == own.st_gid else stat.S_IROTH) for each in facts
        ):
            denied |= stat.S_IRWXG
        if own.st_mode & denied:
            path.chmod(stat.S_IMODE(own.st_mode) & ~denied)


def _all_of(path: Path) -> list[Path]:
    return [path, *(inner for inner in path.rglob("*") if inner.exists() and not inner.is_symlink())]
