"""What a fit found on the entries that it held out."""

from dataclasses import dataclass

from kroncov.typing import Array


@dataclass(frozen=True)
class HoldOut:
    """A row for each held-out entry, in the units of the data. An entry that two folds held has two rows.

    `places` is (entries, axes), into the array that was fitted. `fill` is from a refit that did not see the
    entries of its `fold`, and `low` and `high` end its 90% interval. The model's weights and calibration were
    chosen on these same entries, so with few of them the errors are a little too kind.
    The fields are plain data, so `vars(record)` saves it and `HoldOut(**state)` restores it.
    """

    places: Array
    truth: Array
    fill: Array
    low: Array
    high: Array
    fold: Array

    @property
    def index(self) -> tuple[Array, ...]:
        """The places as an index: `X[record.index]` is `truth`."""
        return tuple(self.places.T)
