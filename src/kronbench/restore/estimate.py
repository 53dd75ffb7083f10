"""The estimate of a fill's error, in a few lines."""

from collections.abc import Iterable, Sequence

import numpy as np

from kronbench.data.overview import tick_labels
from kronbench.formats.guards import listed
from kronbench.restore.filler import Filler
from kroncov.screening.wild import WILD
from kroncov.trust import Finding
from kroncov.validation import LEVEL
from kroncov.validation.estimate import LINE, MEAN, MODEL, Estimate

FEWEST, FEWEST_FOR_COVERAGE = 3, 10  # held-out entries; what fewer show is mostly chance
MOST_LINES = 50


def estimate_of(filler: Filler, findings: Iterable[Finding]) -> Estimate | None:
    """The baselines, like the model, go without the wild entries."""
    sound = filler.shown.copy()
    for finding in findings:
        if finding.kind is WILD:
            sound[tuple(filler.placed(finding.places).T)] = np.nan
    record = filler.holdout(~np.isnan(sound))
    if record is None:
        return None
    estimate = Estimate.of(record, sound, filler.along, filler.turns)[np.isfinite(record.fill)]
    if filler.source.is_series:  # a fit also tries the channels that have no gaps
        estimate = estimate[np.isin(estimate.places[:, 1], np.nonzero(filler.gaps.wanted)[1])]
    return estimate if len(estimate.covered) >= FEWEST else None


def estimate_lines(estimate: Estimate | None, filler: Filler) -> list[str]:
    if estimate is None:
        return ["No error estimate: there are no gaps, or too few observed entries to hold some out."]
    source, axis, names = filler.source, filler.channel_axis, []
    if axis is not None:
        dim = str(source.array.dims[axis])
        names = [name if source.is_series else f"{dim} {name}" for name in tick_labels(source.data, dim)]
    if source.is_series and "unit" in source.data.coords:
        units = (unit.strip("()[]") for unit in source.data["unit"].to_numpy().tolist())
        names = [f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)]
    caution = (
        []
        if filler.is_new
        else ["If the saved model was fitted to this very file, that estimate is too low."]
    )
    return lines(estimate, axis, names, filler.has_one_unit) + caution


def lines(estimate: Estimate, axis: int | None, names: Sequence[str], pooled: bool) -> list[str]:
    """`names` are those of the channels along `axis`. Errors in different units are not `pooled`."""
    channels = {name: estimate[estimate.places[:, axis] == at] for at, name in enumerate(names)}
    channels = {name: part for name, part in channels.items() if len(part.covered) >= FEWEST}
    is_listed = 0 < len(channels) <= MOST_LINES
    said = [
        "Estimated error, on held-out entries"
        + (f": {_summary(estimate)}." if pooled or not is_listed else ":")
    ]
    rmse = {name: part.rmse for name, part in channels.items()} or {"": estimate.rmse}
    if len(channels) > MOST_LINES:
        worst = sorted(rmse, key=lambda name: -rmse[name][MODEL])[: MOST_LINES // 5]
        channels = {name: channels[name] for name in worst}
        said.append(f"The {len(worst)} of {len(rmse):,} channels with the largest error:")
    said += [f"  {name}: {_summary(part)}" for name, part in channels.items()]
    for baseline in MEAN, LINE:
        if lost := [name for name, each in rmse.items() if each[baseline] < each[MODEL]]:
            where = f" in {len(lost)} of {len(rmse)} channel(s): {listed(lost, 6)}" if channels else ""
            said.append(f"The model did worse than {baseline}{where}.")
    return said


def _summary(estimate: Estimate) -> str:
    rmse, count = estimate.rmse, len(estimate.covered)
    errors = f"RMSE {rmse[MODEL]:.4g} ({MEAN}: {rmse[MEAN]:.4g}; {LINE}: {rmse[LINE]:.4g})"
    if count < FEWEST_FOR_COVERAGE:
        return f"{errors}, on only {count} entries"
    return f"{errors}; {LEVEL:.0%} intervals cover {estimate.covered.mean():.0%} of {count:,} entries"
