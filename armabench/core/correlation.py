"""The PACF in O(n log n). statsmodels' own `pacf` takes O(n^2) on the way to the same numbers."""

import numpy as np
from statsmodels.tsa.stattools import acovf, levinson_durbin

from armabench.core.series import Array


def partial_autocorrelations(y: Array, lags: int) -> Array:
    """Return the partial autocorrelations from lag 1, by Durbin and Levinson, as R does."""
    return np.asarray(levinson_durbin(acovf(y, fft=True)[: lags + 1], lags, isacov=True)[2][1:])
