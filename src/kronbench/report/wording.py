"""How the report words tasks, conditions and lists."""

from __future__ import annotations

TIMES = "\N{MULTIPLICATION SIGN}"

TASKS = {
    "imputation": "Filling gaps",
    "detection": "Finding bad entries",
    "single_image": "Learning from one sample",
    "recognition": "Recognition",
    "structure": "Row and column structure",
}
CONDITIONS = {
    "withheld": "withheld readings",
    "random": "random entries",
    "fixed": "fixed entries",
    "block": "fixed rectangle",
    "moving_block": "moving rectangle",
    "dead_lines": "dead lines",
    "occlusion": "occlusions",
    "outages": "outages",
    "lost_periods": "lost periods",
    "blackouts": "black-outs",
    "points_and_outages": "points and outages",
    "subsequence": "subsequences",
    "joint_outages": "joint outages",
    "borrowed_clouds": "borrowed clouds",
    "made_clouds": "made clouds",
    "missing_share": "missing share",
    "sample_count": "sample count",
    "single": "one sample",
    "spikes": "spikes",
    "hot": "hot entries",
    "stuck": "stuck runs",
    "events": "spikes among real events",
}
# What a built-in mask hides, where its name does not say.
MASKS = {
    "fixed": "the same scattered entries in every sample",
    "block": "one rectangle, the same in every sample",
    "moving_block": "one rectangle in every sample, elsewhere in each draw",
    "dead_lines": "whole rows and columns, others in each sample",
    "occlusion": "a rectangle at another place in each sample",
    "outages": "runs in one channel at a time",
    "lost_periods": "whole periods of one channel at a time",
    "blackouts": "runs in every channel at once",
    "points_and_outages": "scattered readings, and runs in one channel at a time",
    "subsequence": "one run in some of each channel's windows",
    "joint_outages": "runs in several channels at once",
    "borrowed_clouds": "the real gaps of other frames, laid over the clearest",
    "made_clouds": "smooth random patches, and some frames whole",
}


def listing(words: list[str], most: int | None = None) -> str:
    """`a, b and c`, or `a, b and 4 more`"""
    if most and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
