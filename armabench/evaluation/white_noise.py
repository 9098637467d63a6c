"""Is this white noise? Runs in every task, so it avoids importing statsmodels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from armabench.core.formats import TextTable, p_value
from armabench.core.series import Array
from armabench.core.settings import Settings

MIN_LENGTH = 12
ALPHA = 0.05 / 3  # three tests share a 5% chance of a false alarm


@dataclass(frozen=True)
class WhiteNoiseCheck:
    n: int
    mean_p: float
    variance_p: float
    ljung_box: float
    ljung_box_lags: int
    ljung_box_p: float
    acf: list[float]  # from lag 1

    @property
    def verdict(self) -> str:
        faults = {
            "autocorrelated": self.ljung_box_p,
            "mean is not zero": self.mean_p,
            "variance changes": self.variance_p,
        }
        found = [fault for fault, p in faults.items() if p < ALPHA]
        return f"not white noise: {', '.join(found)}" if found else "looks like white noise"


def _lagged_products(values: Array, lags: int) -> Array:
    return np.correlate(np.append(values[1:], np.zeros(lags)), values)[:lags]


def check_white_noise(
    values: Array, period: int = 1, fitted_terms: int = 0
) -> WhiteNoiseCheck | None:
    """Test for zero mean (t), constant variance (Brown-Forsythe on thirds), and no autocorrelation
    (Ljung-Box).

    None if there are too few values, or they never vary.
    """
    observed = ~np.isnan(values)
    known = values[observed]
    n = len(known)
    if n < MIN_LENGTH or known.min() == known.max():
        return None
    centred = np.where(observed, values - known.mean(), 0.0)  # a gap keeps its place in the lags
    squares = centred @ centred
    lags = min(max(min(max(10, 2 * period), n // 5), fitted_terms + 3), n - 2)
    acf = _lagged_products(centred, lags) / squares
    # Each correlation's variance goes by the pairs that were observed (Stoffer and Toloi 1992).
    pairs = n - np.arange(1, lags + 1)
    if n < len(values):
        pairs = np.rint(_lagged_products(observed.astype(float), lags))
    ljung_box = n * (n + 2) * float(np.sum(acf**2 / np.maximum(pairs, 1)))
    freedom = max(np.count_nonzero(pairs) - fitted_terms, 1)
    t = known.mean() / np.sqrt(squares / (n * (n - 1)))
    thirds = np.sort(known[n % 3 :].reshape(3, -1))
    size = thirds.shape[1]
    spread = np.abs(thirds - (thirds[:, [size // 2]] + thirds[:, [(size - 1) // 2]]) / 2)
    within = spread.var(axis=1, ddof=1).mean()
    f = size * spread.mean(axis=1).var(ddof=1) / within if within else 0.0
    return WhiteNoiseCheck(
        n=n,
        mean_p=float(2 * special.stdtr(n - 1, -abs(t))),
        variance_p=float(special.fdtrc(2, spread.size - 3, f)),
        ljung_box=ljung_box,
        ljung_box_lags=lags,
        ljung_box_p=float(special.chdtrc(freedom, ljung_box)),
        acf=acf[:48].tolist(),
    )


def white_noise_table(subject: str, checks: Mapping[str, Settings]) -> TextTable:
    tests = ("ljung_box_p", "mean_p", "variance_p")
    return TextTable(
        [subject, "verdict", "n", "Ljung-Box p", "zero mean p", "steady variance p"],
        [
            [name, c["verdict"], str(c["n"]), *(p_value(c[test]) for test in tests)]
            for name, c in checks.items()
        ],
        labels=2,
    )
