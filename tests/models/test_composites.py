"""Ensembles, calibration, and gaps before a plug-in's origin."""

import numpy as np
import pytest

from armabench import FitContext, Series
from armabench.api.inputs import model_block
from armabench.core.errors import ArmabenchError
from armabench.evaluation.backtest import actuals
from armabench.models.compose.assembly import assemble
from tests.fixtures.running import plugin
from tests.helpers import ahead, arma, forecast_of, run_model, seasonal


def test_an_ensemble_names_the_member_that_it_fails_by():
    spec = model_block({"type": "ensemble", "members": ["naive", plugin("WrongShape")]}).as_spec()
    with pytest.raises(ArmabenchError, match="its member WrongShape: the forecast has shape"):
        forecast_of(spec, Series(seasonal()), 2)


@pytest.mark.parametrize(("combine", "function"), [("mean", np.mean), ("median", np.median)])
def test_an_ensemble_combines_its_members(combine, function):
    members, series = ["naive", "drift", "mean"], Series(seasonal(), 12)
    found, _ = forecast_of({"type": "ensemble", "members": members, "combine": combine}, series, 4)
    parts = [forecast_of({"type": member}, series, 4)[0].mean for member in members]
    np.testing.assert_allclose(found.mean, function(parts, axis=0))


def test_calibration_mends_intervals_that_do_not_hold():
    y = arma(3000)[0]  # a random walk's intervals are far too wide for white noise

    def coverage(**options):
        forecast = run_model({"type": "naive"} | options, y, horizon=8).forecast
        actual = actuals(y, np.arange(2400, 2993), 8)
        return np.mean((forecast.lower[80] < actual) & (actual < forecast.upper[80]))

    assert coverage() > 0.95
    assert coverage(calibrate=True) == pytest.approx(0.8, abs=0.06)


def test_an_ensembles_member_tunes_by_the_runs_metric():
    """On skewed noise the median has the lower MAE, and the mean the lower MSE."""
    member = plugin("Centre", tune={"trials": 6, "space": {"of": ["mean", "median"]}})
    model = model_block(
        {"type": "ensemble", "members": [{"type": "ensemble", "members": [member]}]}
    )
    series, tree = Series(np.exp(arma(2000)[0])), assemble(model.options)
    found = {
        m: ahead(tree.fit(series, FitContext(metric=m)), series, 1).mean[0] for m in ("mse", "mae")
    }
    assert found == pytest.approx({"mse": np.exp(0.5), "mae": 1}, rel=0.1)


def test_an_ensembles_intervals_reach_as_far_as_its_members_do_on_average():
    members, series = ["naive", "mean"], Series(seasonal(), 12)
    specs = [{"type": "ensemble", "members": members}, *({"type": name} for name in members)]
    both, *each = (f.upper[95] - f.mean for f, _ in (forecast_of(s, series, 4) for s in specs))
    np.testing.assert_allclose(both, np.mean(each, axis=0))


def test_a_gap_before_the_origin_widens_a_plug_ins_intervals():
    series = Series(np.append(arma(30)[0].cumsum(), np.full(7, np.nan)))
    found, _ = forecast_of(model_block(plugin("Walk")).as_spec(), series, 3)
    np.testing.assert_allclose(found.upper[95] - found.mean, 1.96 * np.sqrt([8, 9, 10]), rtol=1e-3)
