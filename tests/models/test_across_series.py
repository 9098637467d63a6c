"""What a model learns from a panel must reach each series' forecast."""

import numpy as np
import pytest

from armabench import FitContext, Series
from armabench.api.inputs import model_block
from tests.fixtures.running import plugin
from tests.helpers import ahead, arma, forecast_of, learnt, seasonal


def after_panel(spec, panel, horizon):
    """The first series' forecast and summary, once the model has learnt from all."""
    fitted = learnt(spec, panel, horizon).fit(panel[0], FitContext(0, horizon))
    return ahead(fitted, panel[0], horizon), fitted.summarise()


def own(name, **options):
    return model_block(plugin(name, **options)).as_spec()


def test_auto_gives_most_weight_to_the_group_that_did_best():
    """Sales follow the product of two flags, which trees can learn and a regression cannot."""
    a, b = np.random.default_rng(0).choice([0.0, 1.0], (2, 603))
    y = 100 + 30 * (a != b)[:600] + arma(600)[0]
    _, summary = forecast_of({"type": "auto"}, Series(y, known={"a": a, "b": b}), 3)
    weights = {row["member"]: row["weight"] for row in summary.tables()["members"]}
    assert weights.get("boosted trees", 0) > 0.7


def test_calibration_across_a_panel_uses_the_other_series_errors():
    """The others jump at their ends, so a calm series gets wider intervals among them."""
    calm = [Series(arma(60, seed=seed)[0].cumsum()) for seed in range(30)]
    jumpy = [s.with_values(s.values + 20 * (np.arange(60) >= 58)) for s in calm[1:]]
    spec = {"type": "naive", "calibrate": True}
    usual, wide = (after_panel(spec, [calm[0], *rest], 2)[0] for rest in (calm[1:], jumpy))
    assert (usual.upper[80] - usual.mean)[0] == pytest.approx(1.28, rel=0.4)
    assert (wide.upper[80] - wide.mean)[0] > 10


def test_a_search_across_a_panel_decides_the_model_that_forecasts():
    panel = [Series(np.arange(30.0) * 2 + level) for level in (5, 50, 500)]
    tune = {"trials": 8, "space": {"share": [0.2, 1.0, 3.0]}}
    found, summary = after_panel(own("SharedSlope", share=0.0, tune=tune), panel, 3)
    assert "share=1" in summary.name
    np.testing.assert_allclose(found.mean, [65, 67, 69])


def test_a_transformed_model_learns_from_the_transformed_panel():
    panel = [Series(level * 1.1 ** np.arange(20)) for level in (1, 30)]
    found, _ = after_panel(own("SharedSlope", transform="log"), panel, 2)
    np.testing.assert_allclose(found.mean, [1.1**20, 1.1**21])


def test_a_models_own_seed_reaches_its_fit_across_series():
    panel = [Series(seasonal(40, 4, seed), 4) for seed in range(3)]
    spec = {"type": "mlp", "pooled": True, "max_steps": 5}
    first, again, other = (after_panel(spec | {"seed": s}, panel, 1)[0].mean for s in (1, 1, 2))
    assert first == again != other
