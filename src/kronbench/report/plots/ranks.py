"""The critical-difference diagram of Demšar (2006)."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from kronbench.report.plots.style import WIDTH, Look

INK = "#1c2330"


def critical_difference(
    ranks: Mapping[str, float], groups: Sequence[Sequence[str]], critical: float, looks: Mapping[str, Look]
) -> Figure:
    """`ranks` have the best first. The better half is named on the left, and a bar joins each group."""
    count, left = len(ranks), (len(ranks) + 1) // 2
    lowest = 0.5 * len(groups) + left + 0.7
    figure = Figure((WIDTH * 0.8, 0.2 * lowest + 0.9), layout="constrained")
    axes = figure.add_subplot(xlim=(1, count), ylim=(lowest, 0), xticks=range(1, count + 1), yticks=[])
    axes.grid(False)
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.set_title(f"Mean rank, with a critical difference of {critical:.2f}", loc="center")
    for place, (method, rank) in enumerate(ranks.items()):
        depth = 0.5 * len(groups) + 1 + (place if place < left else count - 1 - place)
        end, offset, align = (1, -6, "right") if place < left else (count, 6, "left")
        look = looks[method]
        axes.plot([rank, rank, end], [0, depth, depth], color=look.color, linewidth=1, clip_on=False)
        axes.plot(rank, 0, color=look.color, marker=look.marker, clip_on=False)
        name = f"{look.label} ({rank:.2f})"
        axes.annotate(name, (end, depth), (offset, 0), textcoords="offset points", ha=align, va="center")
    for row, group in enumerate(groups, start=1):
        ends = [ranks[group[0]], ranks[group[-1]]]
        axes.plot(ends, [0.5 * row] * 2, color=INK, linewidth=3, marker="s", markersize=2, clip_on=False)
    return figure
