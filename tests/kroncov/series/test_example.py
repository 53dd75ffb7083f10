import re

import pandas as pd
from matplotlib import pyplot as plt
from sensor_tables import scattered, sensors
from studies import ROOT


def test_the_manuals_example_fills_a_csv_and_draws_its_band(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    table = pd.DataFrame(scattered(sensors(100, 2)), pd.date_range("2024", periods=100, freq="h"))
    table.to_csv("sensors.csv")
    page, names = (ROOT / "docs/series.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    axes = plt.gca()
    plt.close()
    assert names["filled"].notna().all(axis=None)
    line, band = axes.lines[0].get_xydata(), axes.collections[0].get_paths()[0].vertices
    assert (band[:, 0].min(), band[:, 0].max()) == (line[0, 0], line[-1, 0])
