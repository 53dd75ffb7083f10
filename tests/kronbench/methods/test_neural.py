"""Real PyPOTS models through the adapter. These tests need the extra `neural`."""

import numpy as np
import pytest
import yaml
from numpy.testing import assert_array_equal
from studies import ROOT

from kronbench.data.simulated import sensors
from kronbench.errors import UserError
from kronbench.methods import Method, adapters

SHIPPED = yaml.safe_load((ROOT / "config/methods.yaml").read_text(encoding="utf-8"))["methods"]
TRMF = {"lags": [1, 24], "K": 4, "alpha": 100, "eta": 1, "max_iter": 300, "F_step": 1e-3, "X_step": 1e-3}
CSDI = {"n_layers": 1, "n_heads": 1, "n_channels": 8, "n_diffusion_steps": 5, "epochs": 1, "draws": 5}
SMALL = {
    "TRMF": TRMF | dict.fromkeys(["lambda_f", "lambda_x", "lambda_w"], 1),
    "CSDI": CSDI | dict.fromkeys(["d_time_embedding", "d_feature_embedding", "d_diffusion_embedding"], 8),
    "GPVAE": {"latent_size": 2, "epochs": 1},
}


@pytest.fixture
def adapter(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # PyPOTS writes its settings there
    pytest.importorskip("pypots", reason="PyPOTS is not installed; it is the extra `neural`")
    from kronbench.methods.neural import PyPOTS

    return PyPOTS


def holed(table):
    return np.where(np.random.default_rng(0).random(table.shape) < 0.2, np.nan, table)


@pytest.mark.parametrize(
    "params",
    [
        SHIPPED["saits"]["params"] | {"epochs": 15},
        {"model": "BRITS", "rnn_hidden_size": 32, "epochs": 30, "batch_size": 8},
    ],
    ids=["SAITS", "BRITS"],
)
def test_pypots_models_beat_the_mean(params, adapter):
    with pytest.raises(UserError, match=r"no parameter 'epoch'\. Did you mean 'epochs'"):
        Method.from_config("net", SHIPPED["saits"] | {"params": params | {"epoch": 1}}, ".").check()
    truth, method = sensors(), Method.from_config("net", SHIPPED["saits"] | {"params": params}, ".")
    table = holed(truth)
    model = adapters.fit(method.build({"window": 12}, (8,), seed=0), table)
    errors = adapters.fill(model, table, np.isnan(table)) - truth[np.isnan(table)]
    assert np.mean(errors**2) < 0.5 * truth.var(axis=0).mean()


@pytest.mark.parametrize("name", SMALL)
def test_one_seed_gives_one_fill(name, adapter):
    table = holed(sensors()[:61])
    first, again, other = (
        adapter(name, 12, random_state=seed, **SMALL[name]).fit(table) for seed in (1, 1, 2)
    )
    filled = first.impute(table)
    assert_array_equal(again.impute(table), filled)
    assert_array_equal(first.impute(table), filled)
    assert not np.allclose(other.impute(table), filled)


def test_trmf_sees_the_series_whole_whatever_the_window(adapter):
    table = holed(sensors()[:61])
    assert_array_equal(*(adapter("TRMF", n, **SMALL["TRMF"]).fit(table).impute(table) for n in (12, 30)))


@pytest.mark.parametrize("name", SMALL)
def test_a_test_window_shorter_than_the_adapters_is_filled(name, adapter):
    table = holed(sensors()[:72])
    model = adapter(name, window_steps=12, **SMALL[name]).fit(table[:60])
    assert np.isfinite(model.impute(table[60:])).all()


def test_a_generative_model_fills_with_the_median_of_its_draws(adapter):
    table = holed(sensors()[:12])
    model = adapter("CSDI", 12, **SMALL["CSDI"]).fit(table)
    draws = model.sample_imputations(table, model.draws)
    assert_array_equal(np.ptp(draws, axis=0) > 0, np.isnan(table))
    np.testing.assert_allclose(model.impute(table), np.median(draws, axis=0), rtol=1e-5)
    longer = holed(sensors()[:41])
    assert_array_equal(np.ptp(model.sample_imputations(longer, 3), axis=0) > 0, np.isnan(longer))
    assert not hasattr(adapter("GPVAE"), "sample_imputations")
