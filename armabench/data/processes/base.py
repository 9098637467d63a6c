"""What every simulated process has: a length, replicates, and an optimal forecast."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from armabench.core import limits
from armabench.core.contract import Fitted
from armabench.core.errors import SkipTask
from armabench.core.options import DataBlock, OneOrMore, Size
from armabench.core.seeds import derive_seed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster, Prefitted
from armabench.data.processes.ranges import Ranged
from armabench.evaluation.metrics import ExpectedLosses
from armabench.kernels.cache import load_library

FEWEST_LAGS, MOST_LAGS = 30, 200  # the former lies beyond a network's usual chunk
Coefficients = Annotated[OneOrMore[float], Field(max_length=500)]


@dataclass(frozen=True, eq=False)
class Draw:
    """One replicate of a process."""

    series: Series
    optimum: Forecaster  # which has nothing to fit
    coefficients: dict[str, float]  # those that were drawn at random
    expected_losses: Callable[[Positions, int], ExpectedLosses]  # from origins, over a horizon
    continuous: bool = True

    @property
    def values(self) -> Array:
        return self.series.values


class Simulated(DataBlock):
    T: Annotated[Size, Field(le=limits.SERIES_LENGTH)] = Field(
        default=2000, description="the length"
    )

    needs: ClassVar[tuple[str, ...]] = ()  # the kernels that it loads

    @property
    def season(self) -> int:
        return 1

    @property
    def integrated(self) -> bool:
        return False

    def prepared(self, seed: int) -> bytes | None:
        """Return what every task on one replicate must be given to make the same series."""
        return None

    @abstractmethod
    def replicate(self, seed: int, prepared: bytes | None = None) -> Draw: ...

    def floor(self) -> Forecaster:
        """Return the best forecaster that knows this process's form, but not its parameters."""
        raise SkipTask("the posterior mean is known only for the linear processes and structural")

    def expected_losses(self, values: Array, origins: Positions, horizon: int) -> ExpectedLosses:
        """Return the optimum's losses, averaged over every past with the gaps of these values."""
        return ExpectedLosses()


class BuiltIn(Ranged, Simulated):
    """A process of the package's own, any of whose numbers may be drawn for each replicate."""

    continuous: ClassVar[bool] = True  # whether no single outcome has a chance above zero

    @abstractmethod
    def simulate(self, rng: np.random.Generator) -> Array: ...

    def series(self, seed: int) -> Series:
        """Return a replicate's values, with any gaps and regressors."""
        return Series(self.simulate(np.random.default_rng(seed)), self.season)

    @abstractmethod
    def optimum(self, seed: int = 0) -> Fitted:
        """Return the optimal forecast, from the true parameters and the observed past alone.

        Where it simulates paths, each replicate has its own `seed`, so their errors average out.
        """

    @property
    def lags_shown(self) -> int:
        """How far back a forecast's response is drawn; 0 where the optimum's is not fixed."""
        return 0

    def realised(self, seed: int) -> tuple[Self, dict[str, float]]:
        """Return the process with its random parameters drawn, and those by name."""
        if not self.ranges:
            return self, {}
        return self.with_ranges_drawn(np.random.default_rng(derive_seed("ranges", seed)))

    def replicate(self, seed: int, prepared: bytes | None = None) -> Draw:
        for name in self.needs:
            load_library(name)
        process, coefficients = self.realised(seed)
        series = process.series(seed)
        optimum = Prefitted(process.optimum(derive_seed("paths", seed)))
        losses = partial(process.expected_losses, series.values)
        return Draw(series, optimum, coefficients, losses, self.continuous)


def order_statistics(paths: Array, p: Array) -> Array:
    """Return the quantiles, (len(p), steps), of simulated values, (steps, paths)."""
    ranks = np.round((paths.shape[1] - 1) * p).astype(int)
    return np.sort(np.ascontiguousarray(paths))[:, ranks].T


def persistence(ar: list[float]) -> float:
    """Return the largest inverse root of an AR polynomial; below 1 if it is stationary."""
    largest = np.abs(np.roots([1.0, *(-c for c in ar)])).max(initial=0.0)
    # Roots are inexact, most of all repeated ones; a root at 1 or -1 shows exactly in a sum.
    at_ends = min(1 - sum(ar), 1 - sum(c * (-1) ** lag for lag, c in enumerate(ar, 1)))
    return max(float(largest), 1.0) if at_ends < 1e-12 else float(largest)


def require_stationary(name: str, ar: list[float], cure: str = "") -> None:
    if persistence(ar) > 1 - 1e-9:
        raise ValueError(f"{name} = {ar} is not stationary: make the coefficients smaller{cure}")
