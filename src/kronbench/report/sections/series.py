"""What the report shows of a series beyond its scores: filled stretches, and error against gap length."""

from __future__ import annotations

from kronbench.report.blocks import Figure, file_name
from kronbench.report.plots.charts import Scale
from kronbench.report.plots.stretches import stretches
from kronbench.report.plots.style import looks
from kronbench.report.ranking import rankings
from kronbench.report.samples import Sample
from kronbench.report.sections.common import curves
from kronbench.report.study import Case, Study

NAME = "imputation"
DRAWN_METHODS = 2  # more lines would hide one another
FEWEST_ENTRIES = 20  # behind a point of the curve against gap length


def filled(study: Study, dataset: str) -> list[Figure]:
    order = {each.case.condition: each.methods for each in rankings(study, NAME, dataset)}
    panels = {}
    for condition in study.conditions(NAME, dataset):
        shown = {each.method: each.arrays for each in study.shown(NAME, dataset, condition)}
        ranked = [method for method in order.get(condition, shown) if method in shown]
        with_band = [method for method in ranked if "low" in shown[method]]
        drawn = list(dict.fromkeys(ranked[:DRAWN_METHODS] + with_band[:1]))
        for index, title in enumerate(shown[drawn[0]]["title"].values if drawn else []):
            where = f"{study.condition_label(condition)}: {title}"
            panels[where] = {method: shown[method].isel(stretch=index) for method in drawn}
    if not panels:
        return []
    caption = (
        f"Filled stretches of {study.data_label(dataset)}. Each mask shows a usual gap and a long one, "
        "chosen by length alone, with its two best methods and the best that has a band. Gaps are grey, and "
        "a band is a 90% interval."
    )
    drawing = stretches(panels, looks(study, study.methods(NAME)))
    return [Figure(file_name(NAME, dataset, "stretches"), caption, drawing)]


def against_gap_length(study: Study, panels: dict[str, Case]) -> list[Figure]:
    caption = (
        "Error against the length of the gap. A point stands for gaps of its own length up to twice that, "
        "real gaps that adjoin them included. The longest gaps are few, so their points are the least sure."
    )

    def curve(case: Case, method: str) -> dict[float, Sample]:
        rows = study.rows(case, method, "rmse_at_gap")
        enough = {params["gap"] for _, _, params in rows if params["entries"] >= FEWEST_ENTRIES}
        return {
            gap: each
            for gap, each in study.curve(case, method, "rmse_at_gap", "gap").items()
            if gap in enough
        }

    x = Scale("steps in the gap", log=True)
    return curves(study, file_name(NAME, "gap_length"), caption, panels, curve, x, "rmse_at_gap", log=True)
