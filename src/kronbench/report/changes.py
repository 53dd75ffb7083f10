"""What changed from one study's results, A, to another's, B: the scores, and all of the provenance."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from typing import Any

from kronbench.metrics import METRICS
from kronbench.report.comparisons import Comparison, Side, corrected, paired
from kronbench.report.paired import UNCORRECTED, gain_entry
from kronbench.report.ranking import cases_of
from kronbench.report.study import Study
from kronbench.report.tables import losses
from kronbench.report.wording import TASKS, counted, listing

# Times differ in every run, and the others are curves that have no one figure for a case.
_NOT_COMPARED = {"cpu_seconds", "calibration", "rmse_at_gap", "error_at_rank", "accuracy_at_rank"}
_SELECTING = {"datasets", "methods", "conditions", "metrics", "splits"}  # settings that alter no problem
_ABSENT = object()
_LEGEND = [
    "A gain is positive where B is better, or for a coverage where it is higher. Tests are paired by split.",
    "▲ and ▼ mark p below 0.05, after Holm's correction for the rows of a table.",
    UNCORRECTED,
]


def changes(a: Study, b: Study) -> str:
    """As text for a terminal, from which the control characters of any name or source are kept."""
    lines = [*_scores(a, b), *_provenance(a, b)]
    return "\n".join("".join(c if c.isprintable() else " " for c in line).rstrip() for line in lines)


def _scores(a: Study, b: Study) -> list[str]:
    lines, same, changed = list[str](), 0, 0
    for task in TASKS:
        for dataset in (each for each in b.datasets(task) if each in a.datasets(task)):
            for metric in _metrics(a, b, task, dataset):
                found = _comparisons(a, b, task, dataset, metric)
                differing = [(title, each) for title, each in found if not _is_same(each)]
                same, changed = same + len(found) - len(differing), changed + len(differing)
                lines += _table(a, b, metric, differing) if differing else []
    head = f"Scores in both: {changed:,} changed, {same:,} the same."
    return [head, *_only(a, b, "A"), *_only(b, a, "B"), *lines, *(["", *_LEGEND] if lines else [])]


def _metrics(a: Study, b: Study, task: str, dataset: str) -> list[str]:
    """Those of the report's tables that both have, with the one that ranks first."""
    first, second = (
        set(rows.loc[(rows["experiment"] == task) & (rows["dataset"] == dataset), "metric"])
        for rows in (a.scores, b.scores)
    )
    known = [b.lead_metric(task, dataset), *METRICS, *b.provenance["config"].get("metrics", {})]
    return [name for name in dict.fromkeys(known) if name in (first & second) - _NOT_COMPARED]


def _comparisons(a: Study, b: Study, task: str, dataset: str, metric: str) -> list[tuple[str, Comparison]]:
    """B against A, for each method in each case that both ran and either has a score in."""
    found, methods, sign = [], b.methods(task), b.metric(metric).sign or 1
    cases = cases_of(b, task, dataset, metric)
    for title, case in cases + [each for each in cases_of(a, task, dataset, metric) if each not in cases]:
        for side in (Side(case, method) for method in methods):
            new, old = b.sample(*side, metric), a.sample(*side, metric)
            if (new.values or old.values) and all(each.values or each.lost for each in (new, old)):
                found.append((title, paired(side, side, new, old, sign)))
    return found


def _is_same(each: Comparison) -> bool:
    new, old = each.sample, each.rival_sample
    splits_agree = (new.on([split]).minus(old.on([split])).mean == 0 for split in new.values)
    return bool(each.gain.splits) and new.lost == old.lost and all(splits_agree)


def _table(a: Study, b: Study, name: str, found: list[tuple[str, Comparison]]) -> list[str]:
    titles, family = zip(*found, strict=True)
    task, dataset = family[0].side.case.experiment, family[0].side.case.dataset
    metric = b.metric(name, dataset)
    rows = [["Method", "Case", "A", "B", "Gain [95%]", ""]]
    for title, each in zip(titles, corrected(family), strict=True):
        samples, gain = (each.rival_sample, each.sample), gain_entry(each, metric)
        scores = [metric.format(s.mean) + (f" ({losses(s)})" if s.lost else "") for s in samples]
        rows.append([b.label(each.side.method), title, *scores, gain.text, gain.note])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["", f"{TASKS[task]} on {b.data_label(dataset)}: {metric.title}"]
    conditions = {each.side.case.condition for each in family}
    before, after = (_problem(each, task, dataset, conditions, name) for each in (a, b))
    if causes := [key for key in before if before[key] != after.get(key, before[key])]:
        lines.append(
            f"  The problems differ, in their {listing(causes)}, so a gain need not be the method's."
        )
    return lines + ["  " + "  ".join(map(str.ljust, row, widths)) for row in rows]


def _problem(study: Study, task: str, dataset: str, conditions: set[str], metric: str) -> dict[str, Any]:
    """What decides the samples, masks and splits that a method faces, and how it is scored."""
    wording = {"label", "unit", "credit", "quoted", "path", "url", "conditions"}
    settings = {key: value for key, value in study.settings(task, dataset).items() if key not in _SELECTING}
    masks = sorted({*conditions, settings.get("scored", "")})

    def entry(section: str, name: str) -> dict[str, Any]:
        return {key: value for key, value in study.entry(section, name).items() if key not in wording}

    problem = {
        "seed": study.provenance["seed"],
        "data": (study.data(dataset).get("sha256"), entry("datasets", dataset)),
        "settings": settings,
        "masks": [entry("masks", name) for name in masks],
        "metric": entry("metrics", metric),
    }
    if truth := study.data(dataset).get("truth_sha256"):
        problem["truth"] = truth
    if "files_of" in study.provenance:  # earlier releases did not record the user's files
        files_of, digests = study.provenance["files_of"], study.provenance["digests"]
        for cause, section, names in ("masks' files", "masks", masks), ("metric's code", "metrics", [metric]):
            problem[cause] = {
                digests[file] for name in names for file in files_of.get(f"{section}.{name}", [])
            }
    return problem


def _only(study: Study, other: Study, name: str) -> list[str]:
    """What one ran and the other did not, each under the broadest name that is true."""
    keys = ["experiment", "dataset", "method", "condition"]
    own, theirs = (each.scores.loc[each.scores["condition"] != "", keys] for each in (study, other))
    lines = []
    for columns in (keys[:1], keys[:2], keys[:3], [*keys[:2], "condition"]):
        is_shared = own.set_index(columns).index.isin(theirs.set_index(columns).index)
        lines += [" / ".join(row) for row in own.loc[~is_shared, columns].drop_duplicates().values]
        own = own[is_shared]
    return [f"Only in {name}: {line}" for line in lines]


def _provenance(a: Study, b: Study) -> list[str]:
    """Key by key, whatever it holds."""
    before, after = _in_use(a, b), _in_use(b, a)
    lines, same = [], []
    for key in dict.fromkeys([*before, *after]):
        found = list(_differences(key, before.get(key, _ABSENT), after.get(key, _ABSENT)))
        lines += ["", *found] if found else []
        same += [] if found else [key]
    return [*lines, "", f"The same in both: {listing(same) or 'nothing'}."]


def _in_use(study: Study, other: Study) -> dict[str, Any]:
    """The provenance, without idle experiments, and the methods and data sets that neither study names."""
    config = dict(study.provenance["config"])
    for section in ("methods", "datasets"):
        used = study.provenance[section].keys() | other.provenance[section].keys()
        config[section] = {name: entry for name, entry in config.get(section, {}).items() if name in used}
    config["experiments"] = {name: config["experiments"][name] for name in config["run"]}
    return {**study.provenance, "config": config}


def _differences(path: str, before: Any, after: Any) -> Iterator[str]:
    if before == after:
        return
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        for key in dict.fromkeys([*before, *after]):
            yield from _differences(f"{path}.{key}", before.get(key, _ABSENT), after.get(key, _ABSENT))
    elif isinstance(before, str) and isinstance(after, str) and "\n" in before + after:
        yield f"{path}:"
        _, _, *hunks = [*unified_diff(before.split("\n"), after.split("\n"), lineterm="")]
        yield from (f"  {line}" for line in hunks)
    else:
        yield f"{path}: {_shown(before)} -> {_shown(after)}"


def _shown(value: Any, longest: int = 200) -> str:
    text = "absent" if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= longest else f"{text[:longest]}... ({counted(len(text), 'character')})"
