import numpy as np
import pytest
import xarray as xr
from scipy import stats

from kronbench.report.comparisons import against_all
from kronbench.report.ranking import lead, margin, rankings, significance
from kronbench.report.sections import opening, recognition, standings
from kronbench.report.study import Case
from kronbench.store.results import Exhibit

WHERE = ("imputation", "d", "random")


def test_with_a_split_lost_the_ranking_and_the_margin_use_the_same_splits(draft):
    """Over all that it finished, `own` has the lower mean, but only because it lost the hard split."""
    draft.score(WHERE, "mean", "mse", [1.0, 2.0, 9.0]).score(WHERE, "own", "mse", [1.1, 2.2]).lose(
        WHERE, "own", 2
    )
    study = draft.study()
    assert opening.finding(study, opening.leads(study)) == (
        "Filling gaps on d: mean is best, with 9.1% lower mean squared error than own on the splits that all "
        "methods finished (not significant).\n"
    )
    texts = [getattr(block, "text", "") for block in standings.section(study).blocks]
    (record,) = (text for text in texts if text.startswith("own has"))
    assert "best score in 0 of 1 case, and loses 1" in record and "10% higher mean squared error" in record


def test_a_paired_test_has_the_nadeau_bengio_correction(draft):
    gains = np.array([0.5, 1.0, 1.5, 0.2, 0.9, 1.1])
    draft.score(WHERE, "a", "mse", np.ones(6)).score(WHERE, "b", "mse", 1 + gains)
    (comparison,) = against_all(draft.study(), Case(*WHERE), "a", "mse")
    t = stats.ttest_1samp(gains, 0).statistic / np.sqrt(1 + 6 * 0.1)
    assert comparison.p == pytest.approx(2 * stats.t.sf(t, 5))


def test_on_a_fixed_mask_the_bootstrap_is_paired(draft):
    """Both scores swing widely from draw to draw, but together."""
    swings, noise = np.random.default_rng(0).normal(size=(2, 200))
    for method, draws in {"a": 5 + swings, "b": 5.1 + swings + 0.01 * noise}.items():
        draft.score(WHERE, method, "mse", [draws.mean()]).score(WHERE, method, "blocks", [25])
        arrays = xr.Dataset({"resampled": (("metric", "draw"), [draws])}, {"metric": ["mse"]})
        draft.exhibits.append(Exhibit(*WHERE[:2], method, WHERE[2], 0, {}, arrays))
    (contest,) = lead(draft.study(), *WHERE[:2]).contests
    assert contest.side.method == "a" and contest.wins
    assert contest.sample.estimate.high > contest.rival_sample.mean
    assert contest.gain.high - contest.gain.mean == pytest.approx(2.064 * 0.01, rel=0.1)


def test_the_lead_counts_its_losses_and_names_each_strongest_rival(draft):
    errors = {"random": (1, 2, 4), "fixed": (1, 4, 1.25), "block": (3, 2, 9)}
    for condition, row in errors.items():
        for method, error in zip("abc", row, strict=True):
            draft.score((*WHERE[:2], condition), method, "mse", error * (1 + 0.01 * np.arange(-2, 3)))
    study = draft.study()
    best = lead(study, *WHERE[:2])
    assert (best.method, best.ahead, best.rivals) == ("a", 2, ["b", "c"])
    assert margin(best.contests, study.metric("mse")) == "between 50% higher and 50% lower mean squared error"
    assert margin(best.contests[:2], study.metric("mse")) == "20% to 50% lower mean squared error"
    assert significance(best.contests) == "significantly ahead in 2 of 3 cases, behind in 1"


def test_a_worse_repair_is_a_loss_although_the_bad_entries_were_found_best(draft):
    where = ("detection", "d", "spikes")
    for method, precision, left in (("own", 0.9, 0.6), ("hampel", 0.7, 0.3)):
        draft.around(where, method, "average_precision", precision).around(where, method, "repair_mse", left)
    study = draft.study()
    assert lead(study, *where[:2]).method == "own"
    losses = next(
        each for each in standings.section(study).blocks if getattr(each, "name", "") == "losses-own"
    )
    assert losses.data[["metric", "rival"]].values.tolist() == [["repair_mse", "hampel"]]


def test_a_win_and_its_losers_loss_are_one_test(draft):
    wobble = np.array([0.1, -0.1, 0.05, -0.05])
    for method, errors in {"a": np.ones(4), "b": 1.2 + wobble, "c": 1.3 + 1.2 * wobble}.items():
        draft.score(WHERE, method, "mse", errors)
    study = draft.study()
    (ranking,) = rankings(study, *WHERE[:2])
    win, loss = (ranking.contest(study, method) for method in "ab")
    assert (loss.side.method, loss.rival.method, loss.p) == ("b", "a", win.p)
    assert (loss.sample.mean, loss.gain.mean, loss.gain.low) == pytest.approx((1.2, -0.2, -win.gain.high))


def first_screen(study):
    (table,) = opening.table(study, opening.leads(study))
    return table.rows[0], opening.finding(study, opening.leads(study))


def test_the_first_screen_says_the_measure_and_the_tie_and_agrees_with_the_bold(draft):
    wobble = np.array([0.02, -0.02, 0.01, -0.01])
    errors = {"raw": (0.13, 0.11), "glram": (0.12, 0.12), "pca": (0.135, 0.125)}
    for turn, (method, row) in enumerate(errors.items()):
        for condition, error in zip(("r=6", "r=8"), row, strict=True):
            where = ("recognition", "d", condition)
            draft.score(where, method, "error", error + np.roll(wobble, turn))
            draft.score(where, method, "error_best_rank", 0.1 - 0.01 * turn + wobble)
    study = draft.study()
    (task, _, best, _, test), finding = first_screen(study)
    assert task.note == "by error at the rank chosen in training"
    assert (best.text, best.note) == ("glram", "in 1 of 2 cases, tied with raw")
    assert test.note == "not told apart from raw and pca"
    assert "tied with raw" in finding and "at the rank chosen in training" in finding
    table = recognition.section(study).blocks[1]
    assert {row[0].text for row in table.rows if any(each.style == "best" for each in row)} == {
        "raw",
        "glram",
    }


@pytest.mark.parametrize("tolerance", [0, 3e-9])
def test_scores_that_differ_by_rounding_tie(draft, tolerance):
    draft.score(WHERE, "a", "mse", [0.1, 0.2, 0.4])
    study = draft.score(WHERE, "b", "mse", [0.3, 0.15, 0.25 + tolerance]).study()
    assert "is best, tied with" in first_screen(study)[1]
    assert all("ties its one case" in each.note for each in standings.section(study).headline)


@pytest.mark.parametrize(
    "entry", [{"builtin": "simulated_sensors"}, {"function": "a.b"}, {"simulated": True}]
)
def test_a_lead_on_simulated_data_is_no_evidence(draft, entry):
    draft.datasets["d"] = entry
    study = draft.around(WHERE, "a", "mse", 0.1).around(WHERE, "b", "mse", 0.5).study()
    (*_, test), finding = first_screen(study)
    assert (test.text, test.style) == ("significantly ahead", "")
    assert "no evidence about real data" in test.note and "no evidence about real data" in finding
    assert "on simulated data" in standings.section(study).headline[0].note


def test_a_better_published_figure_is_named_beside_the_lead(draft):
    quotes = {"Better": 0.05, "Worse": 0.2}
    draft.datasets["d"] = {
        "quoted": [{"label": k, "figures": {"random": {"mse": v}}} for k, v in quotes.items()]
    }
    _, finding = first_screen(draft.around(WHERE, "a", "mse", 0.1).around(WHERE, "b", "mse", 0.5).study())
    assert "the published figure of Better is better in 1 case" in finding and "Worse" not in finding


def test_each_point_of_a_simulations_grid_is_a_case(draft):
    draft.datasets["d"] = {"function": "a.b", "grid": {"strength": [1, 2]}}
    for strength, method, score in ((1, "a", 9), (1, "b", 1), (2, "a", 1), (2, "b", 2)):
        draft.around(
            ("structure", "d", "likelihood"), method, "log_likelihood", score, samples=5, strength=strength
        )
    found = {each.title: each.best for each in rankings(draft.study(), "structure", "d")}
    assert found == {"5 samples, strength = 1": ["a"], "5 samples, strength = 2": ["b"]}


def test_a_rate_leads_by_points(draft):
    where = ("single_image", "d", "single")
    draft.score(where, "a", "accuracy", [0.7]).score(where, "b", "accuracy", [0.75])
    study = draft.study()
    best = lead(study, *where[:2])
    assert margin(best.contests, study.metric("accuracy")) == "5.0 points higher accuracy"
    assert (best.method, significance(best.contests)) == ("b", "too few splits for a test")


def test_a_case_in_which_the_best_method_failed_still_counts(draft):
    for condition in ("random", "fixed", "block"):
        where = (*WHERE[:2], condition)
        draft.score(where, "b", "mse", [2.0]).score(where, "c", "mse", [3.0])
        if condition == "block":
            draft.lose(where, "a", 0)
        else:
            draft.score(where, "a", "mse", [1.0])
    study = draft.study()
    finding = opening.finding(study, opening.leads(study))
    assert "a is best in 2 of 3 cases" in finding and "no score in 1 case" in finding
    (table,) = opening.table(study, opening.leads(study))
    assert "in 2 of 3 cases" in str(table.rows) and "no score in 1 case" in str(table.rows)


def test_the_finding_says_when_a_third_method_narrowed_the_splits(draft):
    draft.score(WHERE, "a", "mse", [1.0, 1.1, 9.0]).score(WHERE, "b", "mse", [2.0, 2.2, 2.0])
    study = draft.score(WHERE, "c", "mse", [5.0, 5.0]).lose(WHERE, "c", 2).study()
    assert "on the splits that all methods finished" in opening.finding(study, opening.leads(study))
