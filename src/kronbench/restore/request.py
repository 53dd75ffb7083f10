"""What the user asks of a run. docs/restore.md explains each option."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kronbench.errors import UserError
from kroncov.models.robust.estimator import MOST_FALSE_ALARMS

SERIES_ONLY = ("max_gap", "period", "circular", "bounded", "trust", "totals")
MOST_DRAWS = 1000


@dataclass(frozen=True)
class Request:
    mask: Path | None = None
    markers: Sequence[float] = ()
    keep_empty: bool = False
    max_gap: str | None = None
    model: str | None = None
    scale: str | None = None
    period: str | None = None
    bounds: tuple[float, float] | None = None
    bounded: Sequence[str] = ()
    circular: Sequence[str] = ()
    no_circular: bool = False
    totals: str | None = None
    draws: int = 0
    detect: bool = False
    false_alarm: float | None = None
    seed: int = 0
    trust: Sequence[str] = ()
    channel_markers: Sequence[tuple[str, float]] = ()  # each marks a gap in the channel that it names

    @property
    def suits_a_field(self) -> bool:
        """False if it asks for a model of unrelated matrices."""
        return not (self.scale or (self.model or "").lower() in ("adaptive", "bfcm"))

    def check(self, is_series: bool, is_field: bool) -> None:
        if is_field and (self.model or "").lower() == "series":
            raise UserError("This file is read as a field, which is no series. Leave --model out.")
        for name in SERIES_ONLY:
            if getattr(self, name) and is_field:
                raise UserError(f"--{name.replace('_', '-')} is for a series, but this file is a field.")
            if getattr(self, name) and not is_series:
                raise UserError(
                    f"--{name.replace('_', '-')} is for a series, but this file is read as matrices. "
                    "Leave --shape out for a table with times, or pass --time-axis."
                )
        if self.channel_markers and not is_series:
            raise UserError(
                "--missing-value CHANNEL=VALUE is for a series, but this file is read as matrices."
            )
        if self.bounds and not self.bounds[0] < self.bounds[1]:
            raise UserError("--bounds takes the lowest value and then the highest, such as --bounds 0 inf.")
        if self.false_alarm is not None and not (self.detect and 0 < self.false_alarm <= MOST_FALSE_ALARMS):
            raise UserError(
                f"--false-alarm goes with --detect, and is above 0 and at most {MOST_FALSE_ALARMS}."
            )
        if not 0 <= self.draws <= MOST_DRAWS:
            raise UserError(f"--draws writes a copy for each draw, and takes at most {MOST_DRAWS}.")
        if self.bounded and not self.bounds:
            raise UserError("--bounded names the channels that --bounds is for. Pass --bounds too.")
