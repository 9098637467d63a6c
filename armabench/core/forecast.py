"""The one type that every model returns, built in or plugged in."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from armabench.core.distributions import Distribution, Generated, Quantiles, Scaled
from armabench.core.errors import InputError
from armabench.core.pickling import Picklable
from armabench.core.series import Array

Levels = Sequence[float]  # of central intervals, in percent
USUAL_LEVELS = (80, 95)
# With the median, the ends of these intervals are the nine deciles.
DECILE_LEVELS = (20.0, 40.0, 60.0, 80.0)


def probabilities(levels: Levels) -> Array:
    """Return the probability of the median, and then those of each level's lower and upper end."""
    return np.array([0.5, *(0.5 + side * level / 200 for level in levels for side in (-1, 1))])


def with_deciles(levels: Levels) -> list[float]:
    return list(dict.fromkeys([*levels, *DECILE_LEVELS]))


def quantiles_of(mean: Array, table: Array, levels: Levels) -> Quantiles:
    """Make a distribution from a table with a row for each of `probabilities(levels)`."""
    chances = probabilities(levels)
    order = np.argsort(chances)
    mean = np.atleast_2d(mean)
    return Quantiles(mean, chances[order], table[order].reshape(-1, *mean.shape))


class Forecast(Picklable):
    """The distribution of a series' next values. Arrays are (horizon,), or (origins, horizon).

    Args:
        mean: the expected value at each step.
        lower: the lower ends of central intervals, by their level in percent.
        upper: their upper ends. A level that is absent, or NaN, is withheld.
        median: the median at each step, if it is not the mean.

    Example:
        >>> ahead = Forecast([10.0, 11.0], lower={80: [9.0, 9.0]}, upper={80: [11.0, 13.0]})
        >>> ahead.quantile(0.9).tolist()
        [11.0, 13.0]
        >>> ahead.sample(1000, rng=0).shape
        (1000, 2)
    """

    def __init__(
        self,
        mean: ArrayLike,
        lower: Mapping[float, ArrayLike] | None = None,
        upper: Mapping[float, ArrayLike] | None = None,
        median: ArrayLike | None = None,
    ) -> None:
        self.mean: Array = np.asarray(mean, dtype=float)
        self._held: Distribution | None = None
        low, high = (
            {x: np.asarray(a, dtype=float) for x, a in (side or {}).items()}
            for side in (lower, upper)
        )
        self.levels = tuple(low | high)
        self._ends = (self.mean if median is None else np.asarray(median, dtype=float), low, high)

    @classmethod
    def of(
        cls, distribution: Distribution, levels: Levels = USUAL_LEVELS, *, flat: bool = False
    ) -> Self:
        """Hold a distribution. With `flat` it has one origin, and arrays have no axis for that."""
        forecast = cls.__new__(cls)
        forecast.mean = distribution.mean[0] if flat else distribution.mean
        forecast._held, forecast.levels = distribution, tuple(levels)
        return forecast

    @classmethod
    def gaussian(cls, mean: ArrayLike, deviation: ArrayLike, levels: Levels = USUAL_LEVELS) -> Self:
        """Make a forecast that is normal at each step.

        Args:
            mean: the expected value at each step.
            deviation: the standard deviation at each step, or one for all.
            levels: the intervals that `lower` and `upper` hold.

        Example:
            >>> Forecast.gaussian([0.0, 0.0], [1.0, 2.0]).upper[95].round(2).tolist()
            [1.96, 3.92]
        """
        centre = np.array(mean, dtype=float, ndmin=2)
        scale = np.array(deviation, dtype=float) + np.zeros(centre.shape)
        return cls.of(Scaled(centre, scale), levels, flat=np.ndim(mean) < 2)

    @classmethod
    def from_paths(cls, paths: ArrayLike, levels: Levels = USUAL_LEVELS) -> Self:
        """Make a forecast from simulated futures, which keeps the dependence between their steps.

        Args:
            paths: an array of (paths, horizon), or of (paths, origins, horizon).
            levels: the intervals that `lower` and `upper` hold.

        Example:
            >>> Forecast.from_paths([[1, 2], [2, 4], [6, 9]]).mean.tolist()
            [3.0, 5.0]
        """
        table = np.array(paths, dtype=float)
        if table.ndim not in (2, 3) or not table.size:
            raise InputError(f"paths must be an array of (paths, horizon), not of {table.shape}")
        flat = table.ndim == 2
        return cls.of(Generated.of_paths(table[:, None] if flat else table), levels, flat=flat)

    @functools.cached_property
    def _ends(self) -> tuple[Array, dict[float, Array], dict[float, Array]]:
        table = self._shaped(self.distribution.quantile(probabilities(self.levels)))
        lower, upper = (dict(zip(self.levels, table[side::2], strict=True)) for side in (1, 2))
        return table[0], lower, upper

    @property
    def median(self) -> Array:
        """The value that is as likely to be exceeded as not."""
        return self._ends[0]

    @property
    def lower(self) -> dict[float, Array]:
        """The lower end of the interval at each of `levels`."""
        return self._ends[1]

    @property
    def upper(self) -> dict[float, Array]:
        """The upper end of the interval at each of `levels`."""
        return self._ends[2]

    @property
    def distribution(self) -> Distribution:
        """What this forecast holds, always over (origins, horizon)."""
        return self._held or quantiles_of(self.mean, self.table(), self.levels)

    def _shaped(self, array: Array) -> Array:
        return array if self.mean.ndim == 2 else array[..., 0, :]

    def quantile(self, p: ArrayLike) -> Array:
        """Return the value that each step stays below with a given probability.

        Args:
            p: a probability between 0 and 1. Several add a first axis to the result.

        Example:
            >>> Forecast.gaussian([0.0, 5.0], 1.0).quantile([0.5, 0.9]).round(2).tolist()
            [[0.0, 5.0], [1.28, 6.28]]
        """
        chances = np.array(p, ndmin=1)
        if (
            chances.ndim > 1
            or chances.dtype.kind != "f"
            or not ((chances > 0) & (chances < 1)).all()
        ):
            raise InputError(f"a quantile's probability lies between 0 and 1, and {p!r} does not")
        found = self._shaped(self.distribution.quantile(chances.astype(float)))
        return found if np.ndim(p) else found[0]

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> Array:
        """Draw whole futures, in which the steps depend on each other as the model's errors do.

        Args:
            n: how many paths to draw. They are the first axis of the result.
            rng: a NumPy generator, or a seed for one.

        Example:
            >>> totals = Forecast.gaussian(np.ones(4), 1.0).sample(10_000, rng=0).sum(axis=1)
            >>> round(totals.mean()), round(totals.std())
            (4, 2)
        """
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"the number of paths must be a whole number from 1, not {n}")
        paths = self.distribution.sample(int(n), np.random.default_rng(rng))
        if np.isnan(paths).any():
            raise InputError("this forecast has no intervals, and so no paths; set calibrate: true")
        return self._shaped(paths)

    def with_levels(self, levels: Levels) -> "Forecast":
        """Return the same forecast, with other intervals in `lower` and `upper`.

        Args:
            levels: percentages. Of a forecast that was given as ends, a new level is withheld.

        Example:
            >>> Forecast.gaussian([0.0], 1.0).with_levels([50]).upper[50].round(2).tolist()
            [0.67]
        """
        if tuple(levels) == self.levels:
            return self
        if not all(0 < level < 100 for level in levels):
            raise InputError(f"levels are percentages between 0 and 100, and {levels} are not")
        if self._held:
            return self.of(self._held, levels, flat=self.mean.ndim == 1)
        withheld = np.full(self.mean.shape, np.nan)
        low, high = (
            {x: side.get(x, withheld) for x in levels} for side in (self.lower, self.upper)
        )
        return Forecast(self.mean, low, high, self.median)

    def table(self) -> Array:
        """Return the quantiles at `probabilities(levels)`, a row each."""
        withheld = np.full(self.mean.shape, np.nan)
        ends = (side.get(x, withheld) for x in self.levels for side in (self.lower, self.upper))
        return np.array([self.median, *ends])

    def pick(self, choose: Callable[[Array], Array]) -> "Forecast":
        """Return the mean, median and intervals at some of the origins and steps."""
        lower, upper = (
            {x: choose(a) for x, a in side.items()} for side in (self.lower, self.upper)
        )
        return Forecast(choose(self.mean), lower, upper, choose(self.median))

    def __repr__(self) -> str:
        return f"Forecast(mean={self.mean!r}, levels={self.levels})"
