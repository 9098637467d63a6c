"""A series as a regression whose errors have some form, with its slopes and scale unknown.

The slopes have flat priors, and the scale one that is flat in its logarithm. Under normal noise
both integrate out exactly, and each point of the form forecasts with Student's t. Under heavy
tails they are further coordinates of the point.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armabench.core.series import Array, Positions
from armabench.posterior.forms import Form, Whitened

CELLS_AT_ONCE = 2_000_000


class Given(NamedTuple):
    """What follows from each point."""

    log_likelihoods: Array
    slopes: Array  # (points, terms): the constant's, and then the regressors'
    doubt: Array  # (points, terms, terms): their covariance, for a scale of 1
    squared_scales: Array  # of Student's t
    freedom: Array


def _swept(gram: Array) -> Array:
    """Sweep out all terms but the last, in place, and return their log-determinant.

    That leaves the negated inverse, the least-squares slopes and the residual sum of squares
    (Goodnight 1979). LAPACK would stop at the first point that is no valid model.
    """
    total = np.zeros(len(gram))
    for j in range(gram.shape[1] - 1):
        pivot = gram[:, j, j].copy()
        column = gram[:, :, j] / pivot[:, None]
        gram -= column[:, :, None] * gram[:, None, j]
        gram[:, j] = gram[:, :, j] = column
        gram[:, j, j] = -1 / pivot
        total += np.log(pivot)
    return total


def _under_normal_noise(white: Whitened) -> Given:
    gram = white.errors @ white.errors.transpose(0, 2, 1)
    gram[:, 0, 0] += white.precisions
    shrunk = white.precisions > 0
    determinants = white.log_determinants + _swept(gram) - np.log(white.precisions + ~shrunk)
    freedom, squares = white.used + shrunk - (gram.shape[1] - 1), gram[:, -1, -1]
    log_likelihoods = -0.5 * (determinants + freedom * np.log(squares))
    return Given(log_likelihoods, gram[:, :-1, -1], -gram[:, :-1, :-1], squares / freedom, freedom)


def _under_heavy_tails(white: Whitened, shares: Array, df: float) -> Given:
    """Read the slopes and the scale as logistic steps away from their values under normal noise."""
    normal, steps = _under_normal_noise(white), np.log(shares / (1 - shares))
    spreads = np.sqrt(normal.squared_scales[:, None] * normal.doubt.diagonal(axis1=1, axis2=2))
    slopes, variances = (
        normal.slopes + spreads * steps[:, 1:],
        normal.squared_scales * np.exp(steps[:, 0]),
    )
    errors = white.errors[:, -1] - np.einsum("pk,pkt->pt", slopes, white.errors[:, :-1])
    tails = (df + 1) * np.log1p(errors**2 / (variances[:, None] * (df - 2))).sum(axis=1)
    prior = white.precisions * slopes[:, 0] ** 2 / variances
    scales = (white.used + (white.precisions > 0)) * np.log(variances)
    jacobian = np.log(spreads).sum(axis=1) - np.log(shares * (1 - shares)).sum(axis=1)
    log_likelihoods = jacobian - 0.5 * (white.log_determinants + scales + tails + prior)
    freedom = np.full(len(shares), df)
    return Given(log_likelihoods, slopes, 0 * normal.doubt, variances * (df - 2) / df, freedom)


def _in_chunks(size: int, cells: int) -> Iterator[slice]:
    rows = max(CELLS_AT_ONCE // cells, 1)
    return (slice(first, first + rows) for first in range(0, size, rows))


@dataclass(frozen=True)
class Regression:
    form: Form
    regressors: int = 0
    noise_df: float | None = None  # None for normal noise

    @property
    def dimensions(self) -> int:
        return self.form.dimensions + (self.regressors + 2 if self.noise_df else 0)

    def given(self, points: Array, rows: Array) -> Given:
        """Condition on the regressors and, in the last row, the series."""
        parts, own = [], self.form.dimensions
        with np.errstate(invalid="ignore", divide="ignore"):
            for chunk in _in_chunks(len(points), 2 * rows.size):
                white = self.form.whiten(points[chunk, :own], rows)
                if self.noise_df:
                    parts.append(_under_heavy_tails(white, points[chunk, own:], self.noise_df))
                else:
                    parts.append(_under_normal_noise(white))
        return Given(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]

    def log_likelihoods(self, points: Array, rows: Array) -> Array:
        found = self.given(points, rows).log_likelihoods
        return np.where(np.isfinite(found), found, -1e300)

    def forecasts(
        self, points: Array, given: Given, rows: Array, origins: Positions, horizon: int
    ) -> Iterator[tuple[slice, Array, Array]]:
        """Yield some of the points, with their means and squared scales at each origin and step."""
        for chunk in _in_chunks(len(points), (len(rows) + 2) * len(origins) * horizon):
            own = points[chunk, : self.form.dimensions]
            found = self.form.surprises(own, rows, origins, horizon)
            terms = found[:, :-2]
            mean = np.einsum("pk,pkoh->poh", given.slopes[chunk], terms) - found[:, -2]
            doubt = np.einsum("pjoh,pjk,pkoh->poh", terms, given.doubt[chunk], terms)
            yield chunk, mean, given.squared_scales[chunk, None, None] * (found[:, -1] + doubt)
