"""What the report tells about one fit, beyond its forecasts."""

import dataclasses

import numpy as np

from armabench.core.contract import validation_size
from armabench.core.gaps import observed
from armabench.core.series import HOLIDAYS, Array, Positions, Series
from armabench.core.settings import Settings
from armabench.data.processes.base import BuiltIn
from armabench.evaluation.asking import ask
from armabench.evaluation.backtest import Backtest, Fit, actuals
from armabench.evaluation.white_noise import check_white_noise
from armabench.store.rows import Details

MOST_EFFECTS, MOST_ORIGINS = 12, 60


def fit_details(run: Backtest, window: int | None, test_errors: Array | None) -> Details:
    """Gather what a report shows of one fit.

    `window` keeps the oracle to the other models' validation points.
    """
    summary, history = run.summary, run.first.history
    details: Details = dict(summary.tables())  # type: ignore[assignment]
    if (residuals := run.residuals()) is not None:
        tail = residuals[-max(validation_size(min(len(history), window or len(history))), 1) :]
        if len(tail := observed(tail)):
            details["validation_mse"] = float(np.mean(tail**2))
        source, check = "training", check_white_noise(residuals, history.period, summary.arma_terms)
    else:
        source = "test"
        check = None if test_errors is None else check_white_noise(test_errors, history.period)
    if check:
        details["residuals"] = vars(check) | {"source": source, "verdict": check.verdict}
    return details


def regressor_effects(
    run: Backtest, series: Series, origins: Positions, horizon: int
) -> list[Settings]:
    """Return how the first fit's forecasts and errors change with each regressor held at its
    median.
    """
    series = series.between(run.first.start, len(series))
    origins = origins[:: -(-len(origins) // MOST_ORIGINS)] - run.first.start
    actual, trained = actuals(series.values, origins, horizon), len(run.first.history)
    groups: dict[tuple[str, str], list[str]] = {}  # a category's labels go together
    for role in ("known", "past"):
        for name in getattr(series, role):
            groups.setdefault((role, name.partition("=")[0]), []).append(name)
    if not groups:
        return []
    whole, rows = ask(run.first.fitted, series, origins, horizon).mean, []
    for (role, title), names in list(groups.items())[:MOST_EFFECTS]:
        columns = dict(getattr(series, role))
        for name in names:
            seen = observed(columns[name][:trained])
            columns[name] = np.full(len(columns[name]), np.median(seen) if len(seen) else np.nan)
        held = dataclasses.replace(series, **{role: columns})  # type: ignore[arg-type]
        held = dataclasses.replace(held, holidays={}) if title == HOLIDAYS else held
        without = ask(run.first.fitted, held, origins, horizon).mean
        moved = np.abs(without - whole)
        errors = {
            key: np.nanmean(np.abs(actual - mean))
            for key, mean in (("mae", whole), ("mae_without", without))
        }
        rows.append(
            {
                "regressor": title,
                "role": role,
                "mean_shift": moved.mean(),
                "largest_shift": moved.max(),
                **errors,
            }
        )
    return rows if any(row["largest_shift"] for row in rows) else []


def lag_response(fit: Fit, process: BuiltIn, seed: int) -> list[float]:
    """Return how far the one-step forecast moves for each unit of the value at each lag.

    The first value that the fit has not seen is moved both ways. Each later origin then has it at
    another lag, so two passes give them all. The series has no gaps here, and runs on as needed.
    """
    process, lags, nudged = process.realised(seed)[0], process.lags_shown, len(fit.history)
    length = max(process.T, fit.start + nudged + lags + 1)
    series = process.model_copy(update={"T": length, "missing": 0.0}).series(seed)
    series, origins = series.between(fit.start, length), nudged + np.arange(1, lags + 1)
    pulse = vars(process)["sigma"] * np.eye(1, len(series), nudged)[0]
    up, down = (
        ask(fit.fitted, series.with_values(series.values + change), origins, 1).mean[:, 0]
        for change in (pulse, -pulse)
    )
    return list(((up - down) / (2 * pulse[nudged])).tolist())
