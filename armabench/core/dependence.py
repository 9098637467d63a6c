"""How the steps of one forecast move together. Arrays are (paths, origins, horizon)."""

from collections.abc import Callable

import numpy as np

from armabench.core.series import Array, Positions

Sampler = Callable[[int, np.random.Generator], Array]  # draws so many paths
# How many independent past errors the dependence that a forecast's widths imply is worth.
PRIOR_ERRORS = 0.5
LEAST_SURPRISE = 0.1  # of the mean share that a step has in the variance


def convolve(response: Array, shocks: Array) -> Array:
    """Return what shocks add up to along the last axis, given the response to one."""
    horizon = shocks.shape[-1]
    spectrum = np.fft.rfft(shocks, 2 * horizon) * np.fft.rfft(response, 2 * horizon)
    return np.fft.irfft(spectrum, 2 * horizon)[..., :horizon]


def linear_errors(
    response: Array, variance: Array, shocks: Array, rng: np.random.Generator
) -> Array:
    """Return the forecast errors that unit shocks give a linear model, with exactly this variance.

    What the shocks leave of the variance is doubt about the present state or about a parameter,
    which all steps of a path share.
    """
    explained = np.cumsum(response**2)
    doubt = np.maximum(variance - explained, 0)
    errors = convolve(response, shocks) + np.sqrt(doubt) * shared_draw(shocks, rng)
    return np.asarray(errors * np.sqrt(variance / np.maximum(explained + doubt, 1e-300)))


def revised_errors(response: Array, variance: Array, n: int, rng: np.random.Generator) -> Array:
    """Draw (n, horizon) errors of a model that revises its forecasts by `response` to a surprise.

    Each step's surprise brings the part of its variance that the earlier ones leave.
    """
    surprises, squares = np.zeros(len(variance)), response**2
    variance = variance + 1e-9 * (variance.max() or 1.0)
    for step, total in enumerate(variance):
        inherited = surprises[:step] @ squares[step:0:-1]
        surprises[step] = max(total - inherited, LEAST_SURPRISE * total / (step + 1))
    return convolve(response, np.sqrt(surprises) * rng.standard_normal((n, len(variance))))


def shared_draw(paths: Array, rng: np.random.Generator) -> Array:
    """Draw one standard normal number for all the steps of each path."""
    return rng.standard_normal((*paths.shape[:-1], 1))


def implied_by_widths(deviation: Array, n: int, rng: np.random.Generator) -> Array:
    """Draw errors of unit variance, as a linear model with these deviations would have them.

    Its variance grows by the squared response at each step. Growth that does not last is a
    season's, and is passed over. Where there are no deviations, the errors are a random walk's.
    """
    lasting = np.minimum.accumulate(np.mean(deviation**2, axis=0)[::-1])[::-1]
    response = np.sqrt(np.diff(lasting, prepend=0)) if lasting[0] > 0 else np.ones(len(lasting))
    errors = convolve(response, rng.standard_normal((n, *deviation.shape)))
    return np.asarray(errors / np.sqrt(np.cumsum(response**2)))


def like_past_errors(
    errors: Array, overlap: float, prior: Array, rng: np.random.Generator
) -> Array:
    """Draw normal errors that are correlated as a model's past ones, (origins, horizon), were.

    A sum of the past rows with normal weights has their correlation. It is mixed with `prior`,
    which has unit variance, by how many independent errors a step has: one for `overlap` rows.
    """
    counts, known = np.count_nonzero(~np.isnan(errors), axis=0), np.nan_to_num(errors)
    sizes = np.sqrt(np.sum(known**2, axis=0))
    drawn = rng.standard_normal((*prior.shape[:-1], len(errors))) @ (known / (sizes + 1e-300))
    return np.asarray(np.sqrt(counts / overlap) * drawn + PRIOR_ERRORS**0.5 * prior)


def ranks(paths: Array) -> Positions:
    """Return each path's place among all, from 0, at each origin and step."""
    return paths.argsort(axis=0).argsort(axis=0)
