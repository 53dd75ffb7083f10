import numpy as np
import pytest

from kronbench.report.claims import Verdict, findings
from kronbench.report.published import CLAIMS

WOBBLE = np.array([1, -1, 0.5, -0.5, 0, 0])


def claim(experiment, method, rival):
    return next(c for c in CLAIMS if (c.experiment, c.methods[0], c.rivals[0]) == (experiment, method, rival))


def against_raw(draft, gain, noise, dataset="yale_cropped", method="bfcm_map"):
    """Raw pixels score the published 66.7%, on which the paper gains 8.6 points."""
    where = ("single_image", dataset, "single")
    draft.score(where, "raw", "accuracy", np.full(6, 0.667))
    draft.score(where, method, "accuracy", 0.667 + gain + noise * WOBBLE)
    return findings(draft.study(), claim("single_image", "bfcm_map", "raw"))


@pytest.mark.parametrize(
    ("gain", "noise", "verdict", "reason"),
    [
        (0.086, 0.01, Verdict.REPRODUCED, ""),
        (0.03, 0.01, Verdict.REPRODUCED, "By less than published"),
        (0.03, 0.1, Verdict.INCONCLUSIVE, "Not significant"),
        (0.005, 0.02, Verdict.NOT_REPRODUCED, "ruled out"),
        (-0.05, 0.01, Verdict.NOT_REPRODUCED, "the other way"),
    ],
)
def test_the_verdict_follows_the_scores(draft, gain, noise, verdict, reason):
    yale, ar = against_raw(draft, gain, noise)
    assert yale.verdict == verdict
    assert reason in yale.reason if reason else not yale.reason
    assert yale.deciding.gain.mean == pytest.approx(gain)
    assert ar.verdict == Verdict.DATA_ABSENT


def test_other_data_stands_in_but_gives_no_verdict(draft):
    found = against_raw(draft, 0.1, 0.01, dataset="digits")
    assert [(each.outcome, each.stand_in) for each in found] == [("data absent", False)] * 2 + [
        ("holds", True)
    ]


def test_data_on_which_its_methods_never_ran_does_not_stand_in(draft):
    draft.around(("single_image", "other", "single"), "mine", "accuracy", 0.5)
    assert {each.dataset for each in against_raw(draft, 0.1, 0.01, "digits") if each.stand_in} == {"digits"}


def test_data_on_which_the_paper_claims_no_gain_does_not_stand_in(draft):
    assert [each.outcome for each in against_raw(draft, 0, 0.01, dataset="orl_small")] == ["data absent"] * 2


def test_our_own_bfcm_cannot_reproduce_the_papers_claim(draft):
    yale, _ = against_raw(draft, 0.1, 0.01, method="bfcm")
    assert (yale.verdict, yale.reason) == (Verdict.INCONCLUSIVE, "No score for bfcm_map.")


def test_a_single_split_is_inconclusive(draft):
    where = ("single_image", "ar", "single")
    draft.score(where, "raw", "accuracy", [0.1]).score(where, "bfcm_map", "accuracy", [0.9])
    assert (
        findings(draft.study(), claim("single_image", "bfcm_map", "raw"))[1].verdict == Verdict.INCONCLUSIVE
    )


def test_one_rival_that_wins_sinks_a_claim_and_is_the_one_shown(draft):
    for method, error in {"bfcm_map": 0.05, "matrixgp": 0.1, "hosvd": 0.03, "ppca": 0.5}.items():
        draft.around(("imputation", "ar", "random"), method, "mse", error)
    (found,) = findings(draft.study(), claim("imputation", "bfcm_map", "matrixgp"))
    assert (found.verdict, found.deciding.rival.method) == (Verdict.NOT_REPRODUCED, "hosvd")
    assert max(each.p / each.gain.p for each in found.comparisons) == pytest.approx(3)


def test_a_verdict_says_when_it_lacks_a_split(draft):
    draft.lose(("single_image", "yale_cropped", "single"), "raw", 6)
    assert "1 unfinished fit" in against_raw(draft, 0.086, 0.01)[0].reason


@pytest.mark.parametrize(("pca", "verdict"), [(0.6, Verdict.REPRODUCED), (0.9, Verdict.NOT_REPRODUCED)])
def test_a_denial_falls_to_one_significant_gain(draft, pca, verdict):
    for method, accuracy in {"raw": 0.7, "pca": pca, "hosvd": 0.5, "matrixgp": 0.68}.items():
        draft.around(("single_image", "yale_cropped", "single"), method, "accuracy", accuracy)
    assert findings(draft.study(), claim("single_image", "matrixgp", "raw"))[0].verdict == verdict


def test_a_denial_needs_its_margin_ruled_out(draft):
    where = ("single_image", "yale_cropped", "single")
    draft.score(where, "raw", "accuracy", [0.5] * 3).score(where, "pca", "accuracy", [0.99, 0.55, 0.92])
    draft.score(where, "hosvd", "accuracy", [0.4, 0.41, 0.42]).score(
        where, "matrixgp", "accuracy", [0.4, 0.41, 0.42]
    )
    found = findings(draft.study(), claim("single_image", "matrixgp", "raw"))[0]
    assert (found.verdict, found.reason) == (Verdict.INCONCLUSIVE, "A gain of 5 points is not ruled out.")
    assert found.deciding.gain.mean == pytest.approx(0.32)


def test_easier_data_does_not_rule_out_a_gain_of_more_points_than_there_are(draft):
    for condition in ("r=6", "r=8"):
        where = ("recognition", "pix", condition)
        draft.score(where, "ppca", "error_best_rank", np.full(6, 0.01))
        draft.score(where, "twodppca", "error_best_rank", 0.008 + 0.005 * WOBBLE)
    assert (
        findings(draft.study(), claim("recognition", "twodppca", "ppca"))[1].verdict == Verdict.INCONCLUSIVE
    )


def test_recognition_is_judged_by_the_papers_protocol_and_rechecked_by_the_honest_one(draft):
    for condition in ("r=6", "r=8"):
        where = ("recognition", "yale", condition)
        draft.around(where, "twodppca", "error_best_rank", 0.05).around(where, "twodppca", "error", 0.3)
        draft.around(where, "glram", "error_best_rank", 0.2).around(where, "glram", "error", 0.2)
    yale, _ = findings(draft.study(), claim("recognition", "twodppca", "glram"))
    assert (yale.verdict, yale.reason) == (Verdict.REPRODUCED, "With ranks chosen on training data: fails.")
