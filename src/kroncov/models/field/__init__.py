"""A field in time, under clouds.

`estimator` takes a cube in through `cube`, and cuts it into `blocks`. `filling` answers for one block: it
takes out what `climate` and `warp` know of the whole record, `learning` fits a Gaussian with a `spectrum` to
the rest, and `errors` sizes the errors of its fill.
"""

from kroncov.models.field.estimator import KroneckerField

__all__ = ["KroneckerField"]
