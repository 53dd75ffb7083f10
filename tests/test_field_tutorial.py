"""The tutorial on a cloudy field is followed as a reader would, and then what it promises is checked."""

from test_tutorials import follow  # noqa: F401


def test_filling_a_cloudy_field(follow):  # noqa: F811
    page = follow("cloudy-field.md")
    assert page["filled"].isnull().equals(page["truth"].isnull()) and page["error"] < 0.2
    table = page["table"]
    errors = table[["mean", "clear cells only"]].sub(table["truth"], axis=0).abs().mean()
    assert errors["mean"] < errors["clear cells only"] / 5
    assert table["truth"].between(table["low"], table["high"]).mean() >= 0.75
    assert str((table["high"] - table["low"]).idxmax().date()) == "2024-06-08"
