"""The files that people keep their data in. Nothing outside this package knows a format.

Each format is one module, which reads and writes side by side. They come in three families: `arrays`,
`images` and `tables`. A family hands over a `File`, which holds its numbers as stored and can write a changed
copy of itself. `read_source` arranges those numbers as matrices or as a series.
"""

from kronbench.formats.identify import KNOWN_SUFFIXES
from kronbench.formats.opening import read_mask, read_source
from kronbench.formats.options import Options
from kronbench.formats.source import Source

__all__ = ["KNOWN_SUFFIXES", "Options", "Source", "read_mask", "read_source"]
