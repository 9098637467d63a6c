"""What one series looks like, by statsmodels, and what that suggests in plain words."""

import html
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import signal, stats
from statsmodels.tsa.seasonal import STL, seasonal_decompose
from statsmodels.tsa.stattools import acf, adfuller, kpss

from armabench.analysis.structure import Relation, Season, find_relations, find_seasons
from armabench.core.correlation import partial_autocorrelations
from armabench.core.errors import SkipTask, count, listing
from armabench.core.formats import TextTable, html_table, number, p_value
from armabench.core.series import Array, Mask, Series
from armabench.evaluation.white_noise import WhiteNoiseCheck, check_white_noise, white_noise_table
from armabench.kernels.sarima import stationarity
from armabench.kernels.sarima.model import difference

MIN_LENGTH, MOST_LAGS, Z = 12, 400, 1.959964
LOGS = "as differenced logs"
LONGEST_ADF = 500_000  # the latest points that its regression takes


@dataclass(frozen=True)
class Correlogram:
    """Correlations from lag 1. The ACF's band is Bartlett's, and the PACF's is z / sqrt(n)."""

    acf: Array
    acf_band: Array
    pacf: Array
    pacf_band: float

    def both(self) -> list[tuple[str, Array, Array | float]]:
        return [("ACF", self.acf, self.acf_band), ("PACF", self.pacf, self.pacf_band)]


@dataclass(frozen=True)
class Stage:
    """The series as given, or after differencing."""

    name: str
    correlogram: Correlogram
    kpss: float
    kpss_p: float  # its table runs from 0.01 to 0.1
    adf: float
    adf_p: float
    white_noise: WhiteNoiseCheck | None


@dataclass(frozen=True)
class Decomposition:
    name: str
    trend: Array
    season: Array
    remainder: Array


@dataclass(frozen=True, repr=False)
class Diagnosis:
    d: int
    seasonal_d: int
    kpss_d: int  # by KPSS alone on the series as given: R's ndiffs
    seasonal_strength: float | None
    ar_lags: list[int]
    ma_cut_off: int | None
    stages: list[Stage]
    decompositions: list[Decomposition]
    findings: list[str]
    notes: list[str]
    seasonal_ar: int | None  # the suggested P and Q
    seasonal_ma: int | None
    seasons: list[Season]
    regressors: list[Relation]

    def test_tables(self) -> list[TextTable]:
        def bounded(p: float) -> str:
            return "<0.01" if p <= 0.01 else ">0.1" if p >= 0.1 else number(p, 2)

        rows = [
            [s.name, number(s.kpss), bounded(s.kpss_p), number(s.adf), p_value(s.adf_p)]
            for s in self.stages
        ]
        checks = {
            s.name: vars(s.white_noise) | {"verdict": s.white_noise.verdict}
            for s in self.stages
            if s.white_noise
        }
        tables = [
            TextTable(["series", "KPSS", "KPSS p", "ADF t", "ADF p"], rows),
            white_noise_table("series", checks),
        ]
        return [table for table in tables if table.rows]

    def tables(self, lags: int = 12) -> list[TextTable]:
        """Return the tests, and the first lags of each correlogram, starred where significant."""
        columns = {
            f"{name}, {stage.name}": [
                f"{v:.3f}{'*' if out else ' '}"
                for v, out in zip(values[:lags], np.abs(values) > band, strict=False)
            ]
            for stage in self.stages
            for name, values, band in stage.correlogram.both()
        }
        rows = [[str(lag), *row] for lag, row in enumerate(zip(*columns.values(), strict=False), 1)]
        return [*self.test_tables(), *([TextTable(["lag", *columns], rows)] if rows else [])]

    def __repr__(self) -> str:
        return "\n".join([*self.findings, *self.notes])

    def _repr_html_(self) -> str:
        lines = "".join(f"<li>{html.escape(line)}</li>" for line in (*self.findings, *self.notes))
        return f"<ul>{lines}</ul>{''.join(map(html_table, self.test_tables()))}"


def _correlogram(y: Array, period: int) -> Correlogram:
    lags = min(max(24, 2 * period + 2), len(y) // 2 - 1, MOST_LAGS)
    z = (y - y.mean()) / y.std()
    correlations = acf(z, nlags=lags)
    # Bartlett's band, worked out here since what `acf` returns with one depends on its version.
    band = Z * np.sqrt((2 * np.cumsum(correlations[:-1] ** 2) - 1) / len(y))
    partial = partial_autocorrelations(z, lags)
    return Correlogram(correlations[1:], band, partial, Z / np.sqrt(len(y)))


def _stage(name: str, y: Array, period: int) -> Stage:
    z = (y - y.mean()) / y.std()
    # The same lags as the engine's own tests, so that these are the figures behind d.
    level = kpss(z, nlags=stationarity.kpss_lags(len(z)))
    unit_root = adfuller(
        z[-LONGEST_ADF:], min(stationarity.adf_lags(len(z)), len(z) // 2 - 2), autolag=None
    )
    correlogram, check = _correlogram(y, period), check_white_noise(y, period)
    return Stage(name, correlogram, level[0], level[1], unit_root[0], unit_root[1], check)


def _decompositions(y: Array, period: int, kind: str, notes: list[str]) -> list[Decomposition]:
    if y.min() <= 0 and kind != "additive":
        notes.append("The decomposition is additive: a multiplicative one needs values above 0.")
        kind = "additive"
    kinds = ["additive", "multiplicative"] if kind == "auto" else [kind]
    fits = {name: seasonal_decompose(y, name, period=period) for name in kinds}

    def misfit(name: str) -> float:
        fit = fits[name]
        rebuilt = fit.trend + fit.seasonal if name == "additive" else fit.trend * fit.seasonal
        return float(np.nanmean((y - rebuilt) ** 2)) * (1.0 if name == "additive" else 1.05)

    chosen = min(kinds, key=misfit)
    jump = max(period // 10, 1)
    stl = STL(
        y, period, stationarity.SEASONAL_WINDOW, seasonal_deg=0, trend_jump=jump, low_pass_jump=jump
    )
    named = {f"classical {chosen}": fits[chosen], "STL": stl.fit(inner_iter=2, outer_iter=0)}
    return [Decomposition(name, fit.trend, fit.seasonal, fit.resid) for name, fit in named.items()]


def _cut_off(significant: Mask) -> int | None:
    """Return the last significant lag before three quiet ones. None if the lags only fade."""
    for lag in range(min(len(significant) - 2, 6)):
        if not significant[lag : lag + 3].any():
            return lag
    return None


def _orders(found: Correlogram) -> tuple[list[int], int | None, list[str]]:
    """Return the significant AR lags, the MA cut-off, and both in words."""
    partial = np.abs(found.pacf) > found.pacf_band
    lags, p = (np.flatnonzero(partial) + 1).tolist(), _cut_off(partial)
    q = _cut_off(np.abs(found.acf) > found.acf_band)
    ar = f"Significant AR lags (PACF): {listing(lags, 12) or 'none'}."
    if q is None:
        ma = "The ACF fades without a cut-off, which points to AR terms."
    elif q == 0:
        ma = "The ACF's first lags are not significant, so no MA term is called for."
    elif p and p < q:
        ma = f"The ACF ends after lag {q}, but the PACF sooner: AR({p}) is simpler than MA({q})."
    else:
        ma = f"The ACF cuts off after lag {q}, as that of an MA({q}) would."
    return lags, q, [ar, ma]


def _seasonal_orders(y: Array, period: int) -> tuple[int, int] | None:
    """Return the seasonal P and Q, from the first two seasonal lags.

    Whichever function stops sooner names the term.
    """
    # A short autoregression is taken out first, as its slow decay would hide those lags.
    windows = np.lib.stride_tricks.sliding_window_view(y - y.mean(), min(period, 4))
    past, now = windows[:, :-1], windows[:, -1]
    rest = now - past @ np.linalg.lstsq(past, now)[0]
    if len(rest) < 2 * period + 2 or rest.std() <= 1e-9 * y.std():
        return None
    found = _correlogram(rest, period)
    lags = np.arange(period - 1, len(found.acf), period)[:2]
    if not len(lags):
        return None
    q, p = (
        int(np.cumprod((np.abs(values) > band)[lags]).sum()) for _, values, band in found.both()
    )
    if p and q:  # a difference leaves a negative correlation, which is an MA term's
        return (p, 0) if p < q or (p == q and found.acf[period - 1] > 0) else (0, q)
    return p, q


def _season_grows(y: Array, period: int) -> bool:
    """Tell whether a cycle's spread clearly rises with its level, and about in proportion."""
    cycles = y[len(y) % period :].reshape(-1, period)
    if y.min() <= 0 or len(cycles) < 4:
        return False
    spreads = signal.detrend(cycles).std(axis=1) if period > 2 else np.ptp(cycles, axis=1)
    levels = cycles.mean(axis=1)
    if spreads.min() <= stationarity.rounding_noise(y) or levels.max() < 1.2 * levels.min():
        return False
    fit = stats.linregress(np.log(levels), np.log(spreads), alternative="greater")
    return bool(fit.slope > 0.5 and fit.pvalue < 0.005)


def diagnose_series(
    series: Series, decomposition: str = "auto", *, transformed: bool = False
) -> Diagnosis:
    """Test a series and suggest orders for it.

    Unless the series was `transformed`, a season that grows gets the orders of its logs.
    """
    values, period = series.values, series.period
    gaps = int(np.isnan(values).sum())
    if len(values) - gaps < MIN_LENGTH:
        raise SkipTask(
            f"a diagnosis needs at least {MIN_LENGTH} points, and there are {len(values) - gaps}"
        )
    seasonal = stationarity.holds_two_seasons(len(values), period)
    notes = [f"{count(gaps, 'gap')} interpolated, for this diagnosis only."] if gaps else []
    if period > 1 and not seasonal:
        notes.append(
            f"No seasonal analysis: {len(values)} points hold at most two seasons of {period}."
        )
    y = stationarity.fill_seasonally(values, period if seasonal else 1)
    d, seasonal_d = stationarity.choose_differences(values, period)
    strength = stationarity.seasonal_strength(y - y[0], period) if seasonal else None

    findings = [
        f"Suggested differencing: d = {d}"
        + (f", D = {seasonal_d} (period {period})." if seasonal else ".")
    ]
    kpss_d = stationarity.choose_differences(values, 1, kpss_alone=True)[0]
    if kpss_d != d:
        reason = (
            "the suggestion takes a seasonal difference first, and weighs further tests"
            if seasonal_d
            else "further tests disagree"
        )
        findings.append(f"KPSS alone, on the series as given, says d = {kpss_d}; {reason}.")
    if strength is not None:
        size = "strong" if strength > stationarity.STRONG_SEASON else "weak or absent"
        findings.append(
            f"The season is {size} (strength {strength:.2f}; above 0.64 calls for D = 1)."
        )
    views = {"as given": y} | (
        {"differenced": difference(y, d, seasonal_d, period)} if d + seasonal_d else {}
    )
    strong = strength is not None and strength > stationarity.STRONG_SEASON
    if strong and not transformed and _season_grows(y, period):
        differences = stationarity.choose_differences(np.log(values), period)
        views[LOGS] = difference(np.log(y), *differences, period)
        findings[0] = findings[0].replace(":", ", for the series as given:", 1)
        findings.append(
            "The season grows with the level, so it is better to model the logs (transform: log), "
            f"which take d = {differences[0]}, D = {differences[1]}. The orders below are theirs."
        )
    usable = {
        name: v
        for name, v in views.items()
        if len(v) >= 8 and np.ptp(v) > stationarity.rounding_noise(np.log(y) if name == LOGS else y)
    }
    with warnings.catch_warnings(action="ignore"):
        stages = [_stage(name, view, period) for name, view in usable.items()]
        parts = _decompositions(y, period, decomposition, notes) if seasonal else []
    ar_lags, cut_off, orders = list[int](), None, None
    if len(usable) < len(views):
        findings.append("After that, the values are constant or too few to show any correlation.")
    else:
        last = stages[-1]
        ar_lags, cut_off, words = _orders(last.correlogram)
        findings += words
        if orders := _seasonal_orders(usable[last.name], period) if seasonal else None:
            findings.append(f"Suggested seasonal terms: P = {orders[0]}, Q = {orders[1]}.")
        if last.white_noise:
            findings.append(f"The series, {last.name}: {last.white_noise.verdict}.")
    seasons = find_seasons(series)
    relations = find_relations(series, seasons)
    findings += [part.finding for part in (*(seasons if len(seasons) > 1 else ()), *relations)]
    seasonal_ar, seasonal_ma = orders or (None, None)
    return Diagnosis(
        d, seasonal_d, kpss_d, strength, ar_lags, cut_off, stages, parts, findings, notes,
        seasonal_ar, seasonal_ma, seasons, relations,
    )  # fmt: skip
