"""How a fit checks itself: it hides readings in the shape of the gaps, and sizes its errors on them."""

from kroncov.validation.calibration import LEVEL, Calibration
from kroncov.validation.gaps import gap_sizes, label_gaps, typical_gaps
from kroncov.validation.masks import hold_out, hold_out_table
from kroncov.validation.record import HoldOut

__all__ = [
    "LEVEL",
    "Calibration",
    "HoldOut",
    "gap_sizes",
    "hold_out",
    "hold_out_table",
    "label_gaps",
    "typical_gaps",
]
