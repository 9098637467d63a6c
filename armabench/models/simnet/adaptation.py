"""Adapting the network to the user's data, by a ridge regression of its errors on its last layer.

The network has met none of that data, so its errors from earlier origins are honest ones. The
regression is solved exactly: it has no seed, and one more row changes it little.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armabench.core.contract import FitContext
from armabench.core.gaps import lowest_before
from armabench.core.series import Array, Positions, Series
from armabench.models.simnet.fitted import Output, cut_at_zero, deviation_of, mean_of
from armabench.models.simnet.inputs import Rows, periods_of, rows_of
from armabench.models.simnet.network import Tensor

# The ridge penalties, in origins. Other series are worth less than a series' own past.
OWN_PENALTY, PANEL_PENALTY = 0.5, 1.0
HALF_TRUSTED_PANEL = 20  # series; a few have mostly met the same surprise
HORIZONS_BACK = (0.5, 1, 2)  # where each series of a panel is forecast from
FOLDS = 4
USUAL_TRUST, TRUST_WORTH = 0.1, 3.0  # in a series' own ridge before any evidence, and its precision
LARGEST_ERROR = 1.25  # in deviations; clipped there, a stray value teaches little
# Rows from a shorter past would cost more than all else, and are too few to teach anything.
SHORTEST_PAST = 120
MOST_ORIGINS, MOST_STEPS = 200, 8
SERIES_AT_ONCE = 64
GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly around a circle


class PastErrors(NamedTuple):
    """Forecasts from inside the training part, as (origins, steps). Steps count from 0."""

    origins: Positions
    steps: Positions
    means: Array
    deviations: Array
    errors: Array  # outcome less mean, in deviations; 0 where `weights` is
    weights: Array  # an origin's add up to 1 at most


@dataclass(frozen=True)
class _Examples:
    rows: Rows
    outcomes: Array  # NaN where there is none
    lowest: Array

    @classmethod
    def of(cls, series: Series, origins: Positions, steps: Positions) -> "_Examples":
        outcomes = np.append(series.values, np.nan).take(origins[:, None] + steps, mode="clip")
        rows = rows_of(series.values, periods_of(series), origins, steps + 1)
        return cls(rows, outcomes, lowest_before(series.values, origins))

    def judged(self) -> tuple[Tensor, Array, Array, Array, Array]:
        """Return the hidden layer, and the last four fields of `PastErrors`."""
        grid, hidden = Output.of(self.rows)
        grid = cut_at_zero(grid, self.lowest)
        means, deviations = mean_of(grid, self.lowest), deviation_of(grid)
        usable = (deviations > 0) & ~np.isnan(self.outcomes)
        errors = np.divide(self.outcomes - means, deviations, np.zeros(means.shape), where=usable)
        return hidden, means, deviations, errors, usable / means.shape[1]


def _spread_steps(keys: Positions, reach: Positions | int, horizon: int) -> Positions:
    """Spread a few steps evenly below `reach`, from a start that differs with each key."""
    count = min(horizon, MOST_STEPS)
    places = (np.arange(count) + (keys[:, None] * GOLDEN_RATIO) % 1) / count
    return np.asarray(places * np.reshape(reach, (-1, 1)), np.int64)


def _normal_equations(hidden: Tensor, errors: Array, weights: Array) -> tuple[Array, Array]:
    roots = np.sqrt(weights).reshape(-1, 1)
    table = hidden.reshape(len(roots), -1) * roots
    targets = errors.clip(-LARGEST_ERROR, LARGEST_ERROR).ravel() * roots[:, 0]
    return table.T @ table, table.T @ targets


def _ridge(gram: Array, moments: Array, penalty: float) -> Array:
    return np.asarray(np.linalg.solve(gram + penalty * np.eye(len(gram)), moments), float)


def _validated_ridge(hidden: Tensor, errors: Array, weights: Array) -> tuple[Array, Array]:
    """Return a ridge's slopes, scaled by how well they carry over to other stretches of time.

    The second result is what each stretch's forecasts would be moved by, learnt from the others.
    """
    folds = np.array_split(np.arange(len(errors)), min(FOLDS, len(errors)))
    parts = [_normal_equations(hidden[fold], errors[fold], weights[fold]) for fold in folds]
    gram, moments = (np.sum(side, axis=0) for side in zip(*parts, strict=True))
    moves = np.concatenate([
        hidden[fold] @ _ridge(gram - part[0], moments - part[1], OWN_PENALTY)
        for fold, part in zip(folds, parts, strict=True)
    ])  # fmt: skip
    agreement = np.sum(weights * moves * errors.clip(-LARGEST_ERROR, LARGEST_ERROR))
    trust = (agreement + TRUST_WORTH * USUAL_TRUST) / (np.sum(weights * moves**2) + TRUST_WORTH)
    trust = trust.clip(0, 1)
    return trust * _ridge(gram, moments, OWN_PENALTY), trust * moves


def _last_horizons(series: Series, horizon: int) -> _Examples | None:
    back = np.unique([math.ceil(horizon * share) for share in HORIZONS_BACK])
    back = back[back <= len(series) - 3]
    back = back[~np.isnan(series.values[-1 - back])]
    if not len(back):
        return None
    return _Examples.of(
        series, len(series) - back, _spread_steps(back, np.minimum(back, horizon), horizon)
    )


def shared_readout(panel: Sequence[Series], context: FitContext) -> Array | None:
    """Learn what the network got wrong in the last two horizons of many series."""
    gram, moments = np.zeros(()), np.zeros(())
    for first in range(0, len(panel), SERIES_AT_ONCE):
        some = panel[first : first + SERIES_AT_ONCE]
        if parts := [part for series in some if (part := _last_horizons(series, context.horizon))]:
            hidden, _, _, errors, weights = _Examples(
                Rows(*map(np.concatenate, zip(*(part.rows for part in parts), strict=True))),
                np.concatenate([part.outcomes for part in parts]),
                np.concatenate([part.lowest for part in parts]),
            ).judged()
            more_gram, more_moments = _normal_equations(hidden, errors, weights)
            gram, moments = gram + more_gram, moments + more_moments
    trust = len(panel) / (len(panel) + HALF_TRUSTED_PANEL)
    return trust * _ridge(gram, moments, PANEL_PENALTY) if gram.ndim else None


def own_readout(
    history: Series, horizon: int, shared: Array | None
) -> tuple[Array | None, PastErrors | None]:
    """Move the shared readout towards this series' own past, and return the errors that remain."""
    spacing = max(horizon // 4, 1)
    while math.gcd(spacing, history.period) > 1:  # so that origins fall on every phase
        spacing += 1
    origins = np.arange(SHORTEST_PAST, len(history), spacing)[-MOST_ORIGINS:]
    if not len(origins := origins[~np.isnan(history.values[origins - 1])]):
        return shared, None
    steps = _spread_steps(origins, horizon, horizon)
    hidden, means, deviations, errors, weights = _Examples.of(history, origins, steps).judged()
    readout = np.zeros(hidden.shape[-1]) if shared is None else shared
    own, own_moves = _validated_ridge(hidden, errors - hidden @ readout, weights)
    moves = hidden @ readout + own_moves
    left = (errors - moves) * (weights > 0)
    past = PastErrors(origins, steps, means + moves * deviations, deviations, left, weights)
    return readout + own, past
