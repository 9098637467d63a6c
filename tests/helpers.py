"""Series and slow, obvious references for the tests."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from armabench.core.contract import FitContext
from armabench.core.forecast import Forecast
from armabench.core.series import Series
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import backtest
from armabench.evaluation.scheme import Scheme
from armabench.models import MODELS
from armabench.models.compose.assembly import assemble, traits_of

ROOT = Path(__file__).parent.parent
PLUGINS = Path(__file__).parent / "fixtures" / "plugins.py"
AR8 = [0.3, -0.2, 0.15, -0.1, 0.1, 0.1, -0.15, 0.3]


def arma(n, phi=(), theta=(), seed=0):
    """A series and its one-step optimal forecasts, made without armabench."""
    noise = np.random.default_rng(seed).standard_normal(n + 1000)
    y = lfilter([1, *theta], [1, *(-c for c in phi)], noise)
    return y[1000:], (y - noise)[1000:]


def seasonal(n=96, period=12, seed=0):
    t = np.arange(n)
    return 50 + 0.2 * t + 10 * np.sin(2 * np.pi * t / period) + arma(n, [0.4], seed=seed)[0]


def dataset(name):
    from pmdarima import datasets

    values = np.array(getattr(datasets, f"load_{name}")(), dtype=float)
    return values[~np.isnan(values)]


def monthly_csv(values, start="2001-01-01"):
    dates = pd.date_range(start, periods=len(values), freq="MS")
    return pd.DataFrame({"date": dates, "value": values}).to_csv(index=False)


def run_model(spec, values, period=1, seed=0, **evaluation):
    scheme = Scheme(**evaluation)
    origins = scheme.origins(scheme.test_start(len(values)), len(values))
    series = Series(np.asarray(values, dtype=float), period)
    return backtest(assemble(MODELS.build(spec)), series, origins, scheme, seed)


def learnt(spec, panel, horizon):
    """A model after its stage across series, if it has one."""
    model = MODELS.build(spec)
    tree = assemble(model)
    return tree.fit_panel(panel, FitContext(0, horizon)) if traits_of(model).learns_across else tree


def replicate(process, seed):
    """A simulated series and its oracle."""
    draw = process.replicate(seed)
    return draw.values, draw.optimum.fitted


def ahead(fitted, series, horizon):
    """A fitted model's forecast from a series' end, with 80% and 95% intervals."""
    return Forecast.of(ask(fitted, series, len(series), horizon).distribution, flat=True)


def forecast_of(spec, series, horizon):
    """The forecast from a series' end, and the fit's summary."""
    fitted = assemble(MODELS.build(spec)).fit(series, FitContext(0, horizon))
    return ahead(fitted, series, horizon), fitted.summarise()


def dated(values, freq, period, start="2015-01-01", horizon=0, **fields):
    clock = pd.date_range(start, periods=len(values) + horizon, freq=freq).to_numpy("M8[s]")
    times, ahead = np.split(clock, [len(values)])
    return Series(np.asarray(values, dtype=float), period, "", times, ahead, **fields)


def without_times(frame):
    return frame.drop(columns="fit_seconds")
