"""Fitting an estimator to the rows of one series or many, and forecasting every step directly."""

import inspect
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.derived import Stacked
from armabench.core.distributions import Distribution, Scaled
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.series import Array, Mask, Positions, Series
from armabench.core.tails import ErrorSample
from armabench.models.boosting.features import Features, Rows, typical_change
from armabench.models.boosting.options import BoostingOptions
from armabench.models.boosting.ridge import Estimator, FromRidge, StepRidge

MOST_ROWS, MOST_POOLED_ROWS, FEWEST_ROWS, ROWS_AT_ONCE = 60_000, 300_000, 12, 100_000
ROWS_PER_POINT = 8  # more rows would only repeat the same targets
AMPLE_ROWS = 10_000  # from here on, the rows held out for the intervals are not missed
AMPLE_ERRORS = 400  # fewer held-out ones cannot show their own tails
HELD_OUT_EVERY = 8  # blocks of time
RECENT_POINTS = 200_000  # origins are drawn from this many


class _Examples(NamedTuple):
    table: Array
    steps: Positions
    targets: Array
    weights: Array
    noise: Array  # in the targets' units
    held_out: Mask


def _pairs(
    series: Series, context: FitContext, most: int, rng: np.random.Generator
) -> tuple[Positions, Positions]:
    """Draw origins and steps. If the origins to come share a place in the season, these do."""
    n, horizon, period = len(series), context.horizon, series.period
    stride = period if period > 12 and context.step % period == 0 and n > 100 * period else 1
    first = max(min(period, n // 4), 2, n - RECENT_POINTS)
    origins = np.arange(n - stride, first - 1, -stride)
    picks = (
        np.arange(len(origins) * horizon)
        if len(origins) * horizon <= most
        else rng.choice(len(origins) * horizon, most, replace=False)
    )
    origins, steps = origins[picks // horizon], picks % horizon
    origins, steps = origins[origins + steps < n], steps[origins + steps < n]
    seen = ~np.isnan(series.values[origins - 1] + series.values[origins + steps])
    return origins[seen], steps[seen]


def _examples(
    features: Features, panel: Sequence[Series], context: FitContext, effort: float
) -> tuple[_Examples, list[str]]:
    rng, parts, kinds = np.random.default_rng(context.seed), [], list[str]()
    most = MOST_ROWS if len(panel) == 1 else math.ceil(MOST_POOLED_ROWS / len(panel))
    for number, series in enumerate(panel):
        origins, steps = _pairs(
            series,
            context,
            math.ceil(effort * min(most, MOST_ROWS, ROWS_PER_POINT * len(series))),
            rng,
        )
        if not len(origins):
            continue
        rows = features.rows(series, origins, steps)
        keep, kinds = rows.scale > 0, rows.kinds
        scale, targets = rows.scale[keep], (origins + steps)[keep]
        block = max(min(max(features.window, context.horizon), len(series) // 16), 1)
        # As RMSSE weighs them. One series' own errors count alike, whatever its level was.
        weights = np.minimum(scale / (typical_change(series) or np.inf), 10) ** 2
        parts.append((
            rows.table[keep],
            steps[keep],
            (series.values[targets] - rows.centre[keep]) / scale,
            weights if len(panel) > 1 else np.ones_like(scale),
            _error_unit(rows)[keep] / scale,
            ((len(series) - 1 - targets) // block + number) % HELD_OUT_EVERY == 2,
        ))  # fmt: skip
    if not parts:
        raise SkipTask("there are too few points to learn from")
    return _Examples(*map(np.concatenate, zip(*parts, strict=True))), kinds


def _error_unit(rows: Rows) -> Array:
    return np.where(rows.noise > 0, rows.noise, rows.scale)


@dataclass(frozen=True)
class _Errors:
    """Held-out errors over the recent noise: one shape, and a size for each step."""

    shape: ErrorSample
    by_step: Array

    @classmethod
    def of(cls, errors: Array, steps: Positions, horizon: int) -> "_Errors":
        places = np.log(np.arange(horizon) + 1.0)
        basis = np.exp(-0.5 * ((places[:, None] - places[steps][None, :4000]) / 0.25) ** 2) + 1e-12
        by_step = basis @ np.abs(errors[:4000]) / basis.sum(axis=1) + 1e-300
        shape = errors / by_step[steps]
        if len(np.unique(errors)) < AMPLE_ERRORS:
            return cls(ErrorSample.of(shape, max(len(errors) // horizon, 4)), by_step)
        centred = shape - shape.mean()  # or the point forecast would not be the mean
        return cls(ErrorSample.of(centred, len(errors), is_ample=True), by_step)


@dataclass(frozen=True)
class _Learnt(Fitted):
    features: Features
    estimator: Estimator | None
    unit: float  # of the targets, which the estimator has standardised
    reach: tuple[float, float]  # the lowest and highest target
    errors: _Errors
    summary: FitSummary

    def parts(self) -> Mapping[str, object]:
        return {"estimator": self.estimator}

    def _rows(self, series: Series, origins: Positions, horizon: int) -> Rows:
        steps = np.tile(np.arange(horizon), len(origins))
        return self.features.rows(series, np.repeat(origins, horizon), steps)

    def _predict(self, table: Array) -> Array:
        return _predict(self.estimator, table, self.unit).clip(*self.reach)

    def _as_forecast(self, rows: Rows, predicted: Array, horizon: int) -> Distribution:
        mean, unit = (
            x.reshape(-1, horizon)
            for x in (rows.centre + rows.scale * predicted, _error_unit(rows))
        )
        return Scaled(mean, unit * self.errors.by_step[:horizon], self.errors.shape.quantile)

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        pieces, parts = min(math.ceil(len(origins) * horizon / ROWS_AT_ONCE), len(origins)), []
        for some in np.array_split(origins, pieces):
            rows = self._rows(series, some, horizon)
            parts.append(self._as_forecast(rows, self._predict(rows.table), horizon))
        return Forecast.of(Stacked.of(parts))

    @property
    def batch_key(self) -> Hashable:
        return id(self)

    @classmethod
    def forecast_batch(
        cls, fits: Sequence[Self], histories: Sequence[Series], horizon: int
    ) -> list[Forecast]:
        """Predict all rows in one call, since trees take milliseconds to start."""
        model = fits[0]
        rows = [model._rows(series, np.array([len(series)]), horizon) for series in histories]
        found = np.split(model._predict(np.vstack([own.table for own in rows])), len(rows))
        return [
            Forecast.of(model._as_forecast(*pair, horizon))
            for pair in zip(rows, found, strict=True)
        ]


def _predict(estimator: Estimator | None, table: Array, unit: float) -> Array:
    return unit * np.ravel(estimator.predict(table)) if estimator else np.zeros(len(table))


@dataclass(frozen=True)
class Direct:
    options: BoostingOptions
    effort: float = 1.0  # the share of the usual rows to learn from

    def _estimator(self, rows: int, kinds: list[str], seed: int) -> Estimator:
        options = self.options
        if options.plugin:
            seeded = {"random_state": seed} if options.plugin.takes("random_state") else {}
            given: Estimator = options.plugin.build(seeded | options.options, ("fit", "predict"))
            return given
        from sklearn.ensemble import HistGradientBoostingRegressor

        trees: Estimator = HistGradientBoostingRegressor(
            learning_rate=options.learning_rate,
            max_iter=options.trees or int(np.clip(rows**0.5, 30, 100 if options.pooled else 200)),
            max_leaf_nodes=options.leaves,
            min_samples_leaf=max(
                min(20, rows // 20), rows // (1000 if options.pooled else 3000), 2
            ),
            l2_regularization=5.0,
            max_features=0.4,
            max_bins=127,
            early_stopping=False,
            random_state=seed,
        )
        return trees if options.pooled else FromRidge(StepRidge(kinds), trees)

    def _fitted(
        self, examples: _Examples, rows: Mask, unit: float, kinds: list[str], seed: int
    ) -> Estimator:
        estimator, weights = self._estimator(int(rows.sum()), kinds, seed), examples.weights[rows]
        weighs = np.ptp(weights) and "sample_weight" in inspect.signature(estimator.fit).parameters
        extra = {"sample_weight": weights / weights.mean()} if weighs else {}
        estimator.fit(examples.table[rows], examples.targets[rows] / unit, **extra)
        return estimator

    def learn(self, panel: Sequence[Series], context: FitContext) -> _Learnt:
        features = Features.of(panel, context.horizon)
        examples, kinds = _examples(features, panel, context, self.effort)
        held, targets = examples.held_out, examples.targets
        unit = float(np.sqrt(np.mean(targets**2))) if len(targets) else 0.0
        estimator, errors = None, _Errors(ErrorSample.of(np.zeros(1), 2), np.ones(context.horizon))
        if unit:  # else the values never vary
            if held.sum() < 2 or (~held).sum() < FEWEST_ROWS:
                raise SkipTask("there are too few points to learn from")
            estimator = self._fitted(examples, ~held, unit, kinds, context.seed)
            order = np.random.default_rng(0).permutation(np.flatnonzero(held))
            missed = targets[order] - _predict(estimator, examples.table[order], unit)
            errors = _Errors.of(
                missed / examples.noise[order], examples.steps[order], context.horizon
            )
            if len(targets) < AMPLE_ROWS * self.effort:
                estimator = self._fitted(examples, np.ones_like(held), unit, kinds, context.seed)
        name = self.options.plugin.class_name if self.options.plugin else "boosted trees"
        name = f"{'pooled ' if self.options.pooled else ''}{name} on {len(kinds)} features"
        # A little past what was seen, so that a linear estimator can follow a heat wave.
        low, high = (1.5 * float(end(targets, initial=0)) for end in (np.min, np.max))
        return _Learnt(features, estimator, unit, (low, high), errors, FitSummary(name))
