"""A fit's check of itself: in a few blocks it hides readings under borrowed clouds, and fills them."""

from typing import Any

import numpy as np

from kroncov.models.field.blocks import Blocks, corner
from kroncov.models.field.errors import TRAITS
from kroncov.models.field.filling import Filler, Reader
from kroncov.typing import Array, Shape
from kroncov.validation import LEVEL, Calibration, HoldOut, hold_out, typical_gaps

ONE_IN, MOST_BLOCKS = 4, 4  # of the blocks are checked, but no more than so many
SHARE = 0.1  # of the readings; with more held out, the check would be of a cloudier field than the real one
ENOUGH, MOST_HELD = 5_000, 2**17  # entries in a block
FEWEST = 20  # held entries; fewer leave the Gaussian's deviations as they are


def calibrate(cube: Any, blocks: Blocks, by_corner: dict[Shape, Filler]) -> tuple[Calibration, HoldOut]:
    fillers = [by_corner[corner(block)] for block in blocks.all]
    cells = np.cumsum([filler.domain.sum() for filler in fillers])
    count = min(-(-len(fillers) // ONE_IN), MOST_BLOCKS)
    spread = np.unique(np.searchsorted(cells, cells[-1] * (np.arange(count) + 0.5) / count))
    found: list[list[Array]] = []
    for number in [*spread, *np.setdiff1d(range(len(fillers)), spread)]:  # the rest stand in for empty ones
        block, filler = blocks.all[number], fillers[number]
        if len(found) < len(spread) and filler.domain.any():
            trusted = filler.trusted(np.asarray(blocks.cut(cube, block)))
            if not np.isnan(trusted).all():
                places, *rest = _held(trusted, filler)
                found.append([(places + corner(block)) % cube.shape, *rest])
    places, truth, true_layers, fill, deviation, traits = map(np.concatenate, zip(*found, strict=True))
    traits = traits.reshape(-1, TRAITS)
    calibration = Calibration.neutral(TRAITS)
    if len(truth) >= FEWEST:
        calibration = Calibration.fit((fill - true_layers).ravel(), deviation.ravel(), traits)
    deviation = calibration.deviations(deviation.ravel(), traits).reshape(fill.shape)
    reader = Reader(fillers[0].screen.quantities[0], fillers[0].warp, calibration)
    interval = reader.interval(fill.T, deviation.T, truth, LEVEL)
    fold = np.repeat(np.arange(len(found)), [len(each[0]) for each in found])
    return calibration, HoldOut(places, truth, reader.values(fill.T, truth), *interval, fold)


def _held(trusted: Array, filler: Filler) -> tuple[Array, ...]:
    """For each held entry: its place and value, and in each layer its truth, fill, deviation and traits."""
    rng, seen = np.random.default_rng([0, *filler.seed]), ~np.isnan(trusted)
    gaps = ~seen & filler.domain
    shapes = gaps if gaps.any() else typical_gaps(gaps.shape, rng)
    held = hold_out(
        shapes, rng, most=min(SHARE, MOST_HELD / seen.sum()), least=ENOUGH, axes=(0, 1, 2), observed=seen
    )
    layers, among_gaps = filler.layers(trusted), held[gaps | held]
    answers = [filler.gaps(np.where(held, np.nan, layer), True, [])[:3] for layer in layers]
    by_layer = (np.stack([each[among_gaps] for each in kind], 1) for kind in zip(*answers, strict=True))
    return np.argwhere(held), trusted[held], layers[:, held].T, *by_layer
