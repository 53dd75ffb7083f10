"""Names for the types that recur."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]  # the sides of one sample
State = dict[str, Any]  # a fit as plain data; see `kroncov.state`
