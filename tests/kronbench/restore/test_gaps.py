import numpy as np
import pandas as pd
import pytest
from PIL import Image

from kronbench.formats import Options, read_mask, read_source
from kronbench.restore.gaps import find_gaps
from kronbench.restore.job import forecast
from kronbench.restore.request import Request


def test_a_mask_is_one_matrix_a_stack_or_laid_out_as_the_data(save_arrays, tmp_path, smooth, gaps):
    source = read_source(save_arrays("h5", x=smooth.transpose(1, 2, 0)), Options(sample_axis=2))
    Image.fromarray(gaps[0]).save(tmp_path / "mask.png")
    Image.fromarray(gaps[0] * np.uint8(255)).save(tmp_path / "mask.jpg")
    np.savetxt(tmp_path / "mask.csv", gaps[0], "%d", ",")
    for path in [
        *(tmp_path / f"mask.{kind}" for kind in ("png", "jpg", "csv")),
        save_arrays("npy", x=gaps[0]),
    ]:
        np.testing.assert_array_equal(read_mask(path, source), [gaps[0]] * 12)
    for path in [save_arrays("npy", x=gaps), save_arrays("mat", x=gaps.transpose(1, 2, 0))]:
        np.testing.assert_array_equal(read_mask(path, source), gaps)


def test_a_mask_painted_on_a_transparent_layer_marks_only_the_paint(save_arrays, tmp_path, smooth, gaps):
    layer = np.full((7, 6, 4), 255, np.uint8)
    layer[~gaps[0], 3] = 0
    Image.fromarray(layer).save(tmp_path / "mask.png")
    for options in (Options(), Options(time_axis=("0",))):
        mask = read_mask(tmp_path / "mask.png", read_source(save_arrays("npy", x=smooth), options))
        np.testing.assert_array_equal(mask.reshape(smooth.shape), [gaps[0]] * 12)


def test_the_mask_of_a_table_has_its_times_or_only_its_rows(tmp_path, smooth, gaps):
    times = pd.date_range("2021-03-01", periods=8, freq="h").delete(3)[::-1]
    pd.DataFrame(smooth[0], times, list("abcdef")).to_csv(tmp_path / "log.csv")
    pd.DataFrame(1 * gaps[0], times, list("abcdef")).iloc[:, ::-1].to_csv(tmp_path / "timed.csv")
    np.savetxt(tmp_path / "bare.txt", gaps[0], "%d")
    np.save(tmp_path / "bare.npy", gaps[0])
    source = read_source(tmp_path / "log.csv", Options(series=True))
    for name in ["timed.csv", "bare.txt", "bare.npy"]:
        np.testing.assert_array_equal(source.as_stored(read_mask(tmp_path / name, source)), gaps[0])


@pytest.mark.parametrize(("longest", "filled"), [("1", 1), ("3", 3), ("2h", 3), ("4h", 6), ("1d", 6)])
def test_absent_times_count_in_the_length_of_a_gap(tmp_path, longest, filled):
    readings = [1, None, 1, None, None, 1, None, None, None, None, 1]
    times = pd.date_range("2021-03-01", periods=11, freq="h")
    pd.Series(readings, times, name="a").drop(times[7]).to_csv(tmp_path / "log.csv")
    source = read_source(tmp_path / "log.csv", Options(series=True))
    assert find_gaps(source, Request(max_gap=longest)).wanted.sum() == filled


def test_a_marker_that_is_a_reading_elsewhere_is_advised_and_applied_for_its_channel_only(tmp_path):
    steps = np.arange(30)
    speed = np.where(steps % 10, steps / 4, 99)
    pd.DataFrame({"time": steps, "angle": 11 * steps, "wind speed": speed}).to_csv(
        tmp_path / "log.csv", index=False
    )
    source = read_source(tmp_path / "log.csv", Options(series=True))
    assert (
        "pass --missing-value 'wind speed=99'."
        in forecast(source, find_gaps(source, Request()), Request())[1][1]
    )
    gaps = find_gaps(source, Request(channel_markers=[("wind speed", 99)]))
    assert np.argwhere(gaps.wanted).tolist() == [[0, 1], [10, 1], [20, 1]]
    assert len(forecast(source, gaps, Request())) == 1
