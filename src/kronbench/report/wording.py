"""How the report words tasks, conditions and numbers."""

from __future__ import annotations

from math import isfinite

TIMES = "\N{MULTIPLICATION SIGN}"
SMALLEST_P = 0.001  # that is printed

TASKS = {
    "imputation": "Filling gaps",
    "detection": "Finding bad entries",
    "single_image": "Learning from one image",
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
    "single": "one image",
    "spikes": "spikes",
    "hot": "hot entries",
    "stuck": "stuck runs",
    "events": "spikes among real events",
}


def format_p(p: float, tests: int = 1) -> str:
    """A p-value, with the size of its family: corrected for other tests, it would be another figure."""
    if not isfinite(p):
        return "no test"
    value = f"p < {SMALLEST_P}" if p < SMALLEST_P else f"p = {p:.3f}"
    return f"{value} (of {tests} tests)" if tests > 1 else value


def listing(words: list[str]) -> str:
    """`a, b and c`"""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
