"""Runs with the floor, pretraining, regressors and the response to each lag."""

import numpy as np
import pytest

import armabench
from armabench import InputError
from armabench.api.check import check_experiment
from armabench.config.experiment import load_experiment
from armabench.runner.plan import data_seed
from armabench.runner.pretraining import pretraining_seed
from armabench.store.reader import open_reader
from tests.fixtures.running import plugin, resume, run, without_workers
from tests.helpers import PLUGINS

FAMILY = {"type": "ar", "phi": {"random": 1}, "T": 31}
SMALL = {"pretrain": 600, "max_steps": 150, "hidden_units": 16}


@pytest.fixture(autouse=True)
def in_one_process(monkeypatch):
    without_workers(monkeypatch)


def details(results, key):
    with open_reader(results.folder) as reader:
        rows = reader.entries[reader.entries["replicate"] == 0]
        return {
            m: d.get(key) for m, d in zip(rows["model"], reader.details(rows["task"]), strict=True)
        }


def test_a_pretrained_network_nears_the_floor_and_the_report_says_what_was_avoidable(tmp_path):
    models = {"fitted_oracle": {}, "lstm": SMALL, "fast_arima": {}}
    results = run(
        {"replicates": 80, "data": FAMILY, "models": models, "evaluation": {"test": 1}}, tmp_path
    )
    table = results.summary.set_index("model")
    excess = table["excess_pct"]
    assert 4 < excess["fitted_oracle"] < 12  # about two parameters in 30 points
    assert excess["lstm"] < min(1.5 * excess["fitted_oracle"], excess["fast_arima"])
    assert table.loc["fast_arima", "avoidable_pct"] == pytest.approx(
        excess["fast_arima"] - excess["fitted_oracle"]
    )
    assert (
        results.verdict.startswith("lstm is closest")
        and "of fast_arima's was avoidable" in results.verdict
    )
    assert list(table["pretrain_seconds"].dropna().index) == ["lstm"]


@pytest.mark.parametrize(
    ("model", "data"),
    [
        ({"type": "mlp"}, {"type": "arima", "theta": {"random": 1}, "missing": 0.2}),
        ({"type": "gru"}, {"type": "ar", "phi": 0.3, "beta": [{"low": -3, "high": 3}]}),
        ({"type": "mlp"}, {"type": "var", "phi": [[0, {"low": 1, "high": 3}], [0, 0]]}),
        ({"type": "mlp", "transform": "log"}, {"type": "ar", "phi": {"low": 0.8, "high": 0.95}, "mu": 50}),
        ({"type": "network", "module": f"{PLUGINS.with_name('modules.py')}:Flat", "hidden_units": None}, {"type": "inar", "phi": {"low": 0.8, "high": 0.95}}),
    ],
)  # fmt: skip
def test_every_network_learns_a_family_with_all_that_it_is_given(tmp_path, model, data):
    block = {key: value for key, value in (SMALL | model).items() if value is not None}
    config = {
        "replicates": 12,
        "data": data | {"T": 80},
        "models": {"net": block},
        "evaluation": {"horizon": 2},
    }
    table = run(config, tmp_path).summary.set_index("model")
    baseline = table.drop(["net", "oracle"])["excess_pct"].item()
    assert table.loc["net", "excess_pct"] < 0.5 * baseline
    assert 0.85 < table.loc["net", "coverage_95"] < 0.995


def test_a_cell_is_trained_once_on_draws_that_are_never_evaluated_and_resumes_without_more(
    tmp_path,
):
    log, stop = tmp_path / "log", tmp_path / "stop"
    config = {
        "replicates": 50,
        "data": FAMILY,
        "models": {"own": plugin("WritesDown", log=log, stop=stop, pretrain=300)},
    }
    stop.touch()
    with pytest.raises(KeyboardInterrupt):
        run(config, tmp_path)
    stop.unlink()
    results = resume((tmp_path / "latest").resolve())[0]
    (training,) = log.read_text().splitlines()
    with open_reader(results.folder) as reader:
        evaluated = {reader.series(series).values[0] for series in range(50)}
    learnt_from = set(map(float, training.split()))
    assert (len(learnt_from), len(evaluated), learnt_from & evaluated) == (300, 50, set())
    assert set(results.scores["status"]) == {"ok"}
    assert max(data_seed(0, r) for r in range(10_000)) < 2**32 <= pretraining_seed(0, 0)


def test_a_pretrained_fit_can_be_made_again_from_the_record(tmp_path):
    results = run(
        {"replicates": 2, "data": FAMILY, "models": {"mlp": SMALL | {"max_steps": 20}}}, tmp_path
    )
    made = results.forecasts.query("model == 'mlp' and replicate == 1")["forecast"].iloc[0]
    assert results.fitted("mlp", 1).forecast(1).mean[0] == pytest.approx(made, abs=1e-5)


@pytest.mark.parametrize(
    ("data", "model", "message"),
    [
        (FAMILY, {"type": "lstm", "pooled": True}, "pretrain: true"),
        (
            {"type": "dataset", "name": "lynx"},
            {"type": "lstm", "pretrain": True},
            "simulated process",
        ),
        (FAMILY, plugin("Last", pretrain=True), "needs a fit_panel"),
        (FAMILY, {"type": "lstm", "pretrain": 3}, "neither true nor a number"),
        (FAMILY | {"T": 100_000}, {"type": "lstm", "pretrain": 5000}, "limit of 100,000,000"),
        (FAMILY, {"type": "fitted_oracle"}, "label is always fitted_oracle"),
    ],
)
def test_learning_that_does_not_suit_the_data_is_refused(tmp_path, data, model, message):
    with pytest.raises(InputError, match=message):
        run({"data": data, "models": {"m": model}}, tmp_path)


def test_a_real_series_cannot_be_pretrained_on():
    with pytest.raises(InputError, match="simulated process"):
        armabench.fit(np.arange(50.0), {"type": "lstm", "pretrain": True})


def test_the_response_to_each_lag_is_the_autoregression_and_ends_with_the_chunk(tmp_path):
    models = {"short": {"type": "mlp", "chunk_size": 3, "max_steps": 200}, "own": plugin("Last")}
    config = {
        "data": {"type": "arma", "phi": 0.5, "theta": 0.8, "T": 1500, "sigma": 9},
        "models": models,
    }
    found = details(run(config | {"evaluation": {"test": 5}}, tmp_path), "lag_response")
    np.testing.assert_allclose(found["oracle"], 1.3 * (-0.8) ** np.arange(30), atol=1e-9)
    np.testing.assert_allclose(found["own"], np.eye(30)[0], atol=1e-12)
    assert found["short"][0] > 0.8 and not any(found["short"][3:]) and found["mean"] is None


@pytest.mark.parametrize(
    "data", [plugin("Shop"), {"type": "ma", "theta": 0.3, "beta": [3], "missing": 0.1}]
)
def test_a_process_hands_its_gaps_and_regressors_to_the_models_and_to_the_record(tmp_path, data):
    results = run(
        {"data": data | {"T": 300, "label": "shop"}, "models": ["fast_arima", "theta"]}, tmp_path
    )
    excess = results.summary.set_index("model")["excess_pct"]
    assert excess["fast_arima"] < 10 and excess["theta"] > 400
    assert set(results.scores["series"]) == {"shop"}
    first = results.forecasts.query("model == 'fast_arima'")["forecast"].iloc[0]
    assert results.fitted("fast_arima").forecast(1).mean[0] == pytest.approx(first)


def test_a_model_that_skips_leaves_the_others_scores_as_they_are(tmp_path):
    config = {"replicates": 3, "data": {"type": "breaks", "T": 80}}
    alone, beside = (
        run(config | {"models": models}, tmp_path).scores.query("model == 'theta'")["excess_pct"]
        for models in (["theta"], ["fitted_oracle", "theta"])
    )
    assert alone.notna().all() and list(alone) == list(beside)


def test_a_window_that_starts_in_a_gap_can_be_pretrained_on_and_checked(tmp_path):
    net = {
        "type": "network",
        "module": f"{PLUGINS.with_name('modules.py')}:Flat",
        "pretrain": 50,
        "max_steps": 10,
    }
    config = {
        "data": FAMILY | {"T": 120, "missing": 0.4},
        "models": {"net": net},
        "evaluation": {"window": 60},
    }
    assert set(run(config, tmp_path).scores["status"]) == {"ok"}
    assert "keeps the contract" in check_experiment(load_experiment(config)).lines[-1]
