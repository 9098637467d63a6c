"""One call of every kernel, with the argument types that real calls have."""

import numpy as np

from armabench.kernels.sarima.fitting import fit_arima
from armabench.kernels.sarima.options import ArimaOptions
from armabench.kernels.sarima.prediction import whiten_rows
from armabench.kernels.sarima.stationarity import adf


def call_every_kernel() -> None:
    y = np.random.default_rng(0).standard_normal(60)
    fit = fit_arima(y, 4, ArimaOptions())
    fit.forecast(y, np.array([len(y)]), 1)
    fit.standard_errors()
    fit.model.simulate(y)
    adf(y, 1)
    whiten_rows(y[None].copy(), *fit.model.polynomials())
