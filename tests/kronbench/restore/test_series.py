"""`kronbench restore` on sensor tables, as a user runs it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

from kronbench import load_model
from kronbench.cli import app
from kronbench.errors import UserError
from kronbench.restore import job
from kroncov import KroneckerSeries
from kroncov.trust import collecting

HOURS = np.arange(240)
TIMES = pd.date_range("2021-03-01", periods=240, freq="h", name="time")
DAY = np.sin(2 * np.pi * HOURS / 24)
NOISE = np.random.default_rng(0).normal(size=(3, 240))
TRUTH = pd.DataFrame(
    {
        "air": 10 + 5 * DAY + 0.1 * NOISE[0],
        "pressure": 1000 + HOURS / 9 + 0.1 * NOISE[1],
        "damp": 80 - 20 * DAY + NOISE[2],
    },
    TIMES,
).round(2)
HOLES = np.random.default_rng(1).random(TRUTH.shape) < 0.05
HOLES[100:112, 0] = True
LOG = TRUTH.mask(HOLES)


def restore(arguments):
    return CliRunner().invoke(app, f"restore {arguments}", catch_exceptions=False).output


def table(name, **options):
    return pd.read_csv(name, index_col=0, parse_dates=True, **options)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("log.csv")


def test_a_table_with_times_needs_no_option():
    LOG.assign(state="ok", spare=np.nan).to_csv("log.csv")
    said = restore("log.csv out.csv")
    filled, facts = table("out.csv"), pd.read_csv("out.csv.uncertainty.csv", parse_dates=["time"])
    pd.testing.assert_frame_equal(filled[TRUTH.columns].mask(HOLES), table("log.csv")[TRUTH.columns])
    assert ((filled[TRUTH.columns] - TRUTH).abs().max() < 0.5 * TRUTH.std()).all()
    assert ((filled["state"] == "ok") & filled["spare"].isna()).all()
    assert "never observed, and stay empty: 'spare'" in said
    assert re.search(r"  pressure: RMSE 0\.\d+ \(mean fill: \d\.\d+; linear interpolation: 0\.\d+\)", said)

    assert len(facts) == HOLES.sum() == np.sum(np.load("out.csv.uncertainty.npy") > 0)
    assert [filled.at[row.time, row.column] for row in facts.itertuples()] == facts["value"].tolist()
    assert (filled.index[facts["line"] - 2] == facts["time"]).all()
    assert facts["value"].between(facts["low_90"], facts["high_90"]).all()


def test_long_tables_spreadsheets_and_arrays_get_the_same_fills():
    restore("log.csv out.csv --save-model model.h5")
    expected = table("out.csv").to_numpy()
    LOG.reset_index().melt("time").to_csv(
        "long.csv", sep=";", decimal=",", index=False, date_format="%d.%m.%Y %H:%M"
    )
    restore("long.csv long-out.csv --model model.h5")
    np.testing.assert_array_equal(
        pd.read_csv("long-out.csv", sep=";", decimal=",")["value"], expected.T.ravel()
    )
    LOG.to_excel("log.xlsx")
    restore("log.xlsx out.xlsx --model model.h5")
    np.testing.assert_array_equal(pd.read_excel("out.xlsx", index_col=0), expected)
    assert len(pd.read_excel("out.xlsx.uncertainty.xlsx")) == HOLES.sum()
    xr.DataArray(LOG, dims=("time", "station"), name="x").T.to_netcdf("log.nc")
    restore("log.nc out.nc --model model.h5")
    np.testing.assert_allclose(xr.load_dataarray("out.nc").T, expected, atol=0.0051)
    np.testing.assert_array_equal(xr.load_dataset("out.nc.uncertainty.nc")["x_filled"].T, HOLES)


def test_a_jump_in_time_is_respected_and_its_rows_can_be_added():
    jumping = LOG.drop(TIMES[150:210]).copy()
    jumping.iloc[149] = np.nan
    jumping.to_csv("log.csv")
    assert "--add-rows" in restore("log.csv out.csv --save-model model.h5")
    assert table("out.csv").index.equals(jumping.index)
    assert abs(table("out.csv") - TRUTH).loc[TIMES[149], "pressure"] < 1
    restore("log.csv all.csv --add-rows --max-gap 1d --model model.h5")
    assert table("all.csv").index.equals(TIMES)
    assert table("all.csv").isna().all(axis=1).sum() == 61
    assert "The times jump" in restore("log.csv matrix.csv --shape 180x3 --model bfcm --scale cols")


def test_bounds_directions_and_words_for_gaps():
    wind = (350 + 30 * DAY + NOISE[0]).round() % 360
    LOG.assign(wind=np.where(HOLES[:, 0], np.nan, wind)).to_csv("log.csv", na_rep="Ice")
    restore("log.csv out.csv --missing-value Ice --period 1d --circular wind --bounds 0 105 --bounded damp")
    filled = table("out.csv")
    assert np.abs((filled["wind"] - wind + 180) % 360 - 180).max() < 10
    assert filled["wind"].between(0, 360).all()
    assert filled["pressure"].min() > 990
    assert pd.read_csv("out.csv.uncertainty.csv").query("column == 'damp'")["high_90"].max() <= 105


def test_last_years_model_fills_this_year_whatever_its_hour_and_order_of_columns():
    TRUTH.to_csv("last.csv")
    restore("last.csv copy.csv --save-model model.h5")
    assert Path("copy.csv").read_bytes() == Path("last.csv").read_bytes()
    later = LOG.iloc[7:, ::-1].shift(365, "D")
    later.iloc[50:56] = np.nan
    later.to_csv("this.csv")
    restore("this.csv out.csv --model model.h5")
    assert np.abs(table("out.csv")["air"].to_numpy() - TRUTH["air"][7:]).max() < 1
    later.rename(columns={"air": "soil"}).to_csv("other.csv")
    with pytest.raises(UserError, match="only one of them: air, soil"):
        restore("other.csv other-out.csv --model model.h5")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model bfcm", "read as a series.*--shape"),
        ("--circular wnid", "no channel 'wnid', only air"),
        ("--max-gap soon", "a duration such as 6h"),
        ("--time when", "Set --time to an index"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(options, message):
    with pytest.raises(UserError, match=message):
        restore(f"log.csv out.csv {options}")
    assert [path.name for path in Path().iterdir()] == ["log.csv"]


def test_ambiguous_dates_name_both_flags():
    LOG[:10].set_axis(pd.date_range("2021-03-01", periods=10)).to_csv("log.csv", date_format="%d/%m/%Y")
    with pytest.raises(UserError, match="--day-first or --month-first"):
        restore("log.csv out.csv")


def test_a_wild_reading_is_named_and_kept_and_spoils_no_fill():
    wild = LOG.astype(object)
    wild.loc[TIMES[99], "air"], wild.loc[TIMES[30:40], "damp"], wild.loc[TIMES[7], "pressure"] = (
        65535,
        -200,
        "<900",
    )
    wild.to_csv("log.csv")
    said = restore("log.csv out.csv --keep-text")
    assert "(line 32, time 2021-03-02 06:00:00, column damp) = -200" in said
    assert "and 5 more. They are kept, but no fill rests on them" in said
    assert "pass --missing-value -200 " in said
    filled = table("out.csv")
    pd.testing.assert_frame_equal(filled.mask(wild.isna()), table("log.csv"))
    assert (filled[["air", "damp"]] - TRUTH).where(wild.isna()).abs().max().max() < 4


def test_detect_lists_each_reading_that_it_replaces_and_a_saved_model_does_the_same():
    bad = LOG.fillna({"damp": TRUTH["damp"], "pressure": TRUTH["pressure"]})
    bad.loc[TIMES[60], "pressure"] += 4
    bad.loc[TIMES[150:165], "damp"] = bad.loc[TIMES[149], "damp"]
    bad.to_csv("log.csv", sep=";", decimal=",")
    said = restore("log.csv out.csv --detect --save-model model.h5")
    filled = table("out.csv", sep=";", decimal=",")
    changes = pd.read_csv("out.csv.changes.csv", sep=";", decimal=",", parse_dates=["time"])
    assert f"Replaced {len(changes)} observed entries" in said
    assert 16 <= len(changes) == (filled.ne(bad) & bad.notna()).to_numpy().sum() <= 19
    for change in changes.itertuples():
        assert (change.old, change.new) == (
            bad.at[change.time, change.column],
            filled.at[change.time, change.column],
        )
    assert (changes["score"] >= 3).all()
    assert ((filled - TRUTH).abs().max() < [1, 1, 4]).all()

    restore("log.csv again.csv --detect --model model.h5")
    assert Path("again.csv.changes.csv").read_text() == Path("out.csv.changes.csv").read_text()
    restore("log.csv trusting.csv --detect --model model.h5 --trust damp --missing-value air=-9")
    assert set(pd.read_csv("trusting.csv.changes.csv", sep=";")["column"]) - {"air"} == {"pressure"}
    restore("log.csv gaps.csv --model model.h5")
    pd.testing.assert_frame_equal(
        table("gaps.csv", sep=";", decimal=",").mask(bad.isna()), bad, check_freq=False
    )


def test_the_channel_of_one_long_outage_has_an_estimate():
    TRUTH[["air"]].mask((HOURS[:, None] >= 100) & (HOURS[:, None] < 180)).to_csv("log.csv")
    assert re.search(r"  air: RMSE .* of \d\d+ entries", restore("log.csv out.csv --period 24"))


@pytest.mark.parametrize("seed", range(4))
def test_the_command_and_the_library_give_the_same_fills_and_findings(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    log = LOG.assign(wind_dir=(30 * DAY + NOISE[1]).round() % 360, pump=1.0 * (DAY > 0), spare=np.nan)[:120]
    log = log.mask(rng.random(log.shape) < 0.05)
    log.iloc[rng.integers(120, size=rng.integers(1, 30)), rng.integers(3)] = rng.choice([-9999, -1234.5])
    log.index += pd.to_timedelta(10 * (rng.random(120) < 0.03), "min")
    rows = np.sort(np.r_[rng.choice(120, 110, replace=False), 60, 60])
    log = log.iloc[rows].copy()
    # Rows of one time must differ, since the reader itself sets a verbatim copy of a line aside.
    log.loc[log.index == log.index[np.searchsorted(rows, 60)], "wind_dir"] = np.arange(np.sum(rows == 60))
    log.to_csv("log.csv")
    log, heard = table("log.csv", float_precision="round_trip"), []
    monkeypatch.setattr(job, "notes_on", lambda findings, filler: heard.extend(findings) or [])
    restore(f"log.csv out.csv --save-model model.h5 --seed {seed}")
    with collecting() as found:
        expected = KroneckerSeries(random_state=seed).fit_transform(log)
    assert list(map(str, heard)) == list(map(str, found))
    assert {"wild", "angles", "empty_channels", "shared_step"} <= {finding.kind.name for finding in found}
    pd.testing.assert_frame_equal(load_model("model.h5").impute(log), expected)
    assert ((table("out.csv") - expected).abs().max()[:5] <= [0.0051, 0.0051, 0.0051, 0.51, 0]).all()


def test_a_north_wind_is_filled_with_north_unless_that_is_turned_off():
    wind = pd.Series((8 * NOISE[0]).round() % 360, TIMES, name="wd").mask(HOLES[:, 0])[:130]
    wind.to_csv("log.csv")
    assert "taken as directions" in restore("log.csv out.csv")
    assert (np.abs(table("out.csv")["wd"] - 180) > 140).all()
    assert "directions" not in restore("log.csv plain.csv --no-circular")
    assert (np.abs(table("plain.csv")["wd"] - 180) < 140).any()


def test_totals_sum_the_readings_and_the_fills_with_an_interval():
    restore("log.csv out.csv --totals 5D")
    sums = pd.read_csv("out.csv.totals.csv").query("channel == 'air'")
    np.testing.assert_allclose(sums["total"], TRUTH["air"].resample("5D").sum(), rtol=0.01)
    np.testing.assert_allclose(sums["filled"], HOLES[:, 0].reshape(2, -1).mean(axis=1))
    assert ((sums["low_90"] < sums["total"]) & (sums["total"] < sums["high_90"])).all()


def test_detect_leaves_showers_and_lists_what_it_cannot_tell():
    rain = np.zeros(240)
    rain[[30, 100, 101, 190]] = 4.2, 11, 2.4, 7.6
    TRUTH[["air"]].assign(rain=rain).to_csv("log.csv")
    restore("log.csv out.csv --detect")
    np.testing.assert_array_equal(table("out.csv")["rain"], rain)
    assert set(pd.read_csv("out.csv.events.csv")["value"]) <= {*rain, *TRUTH["air"]}
