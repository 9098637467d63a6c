"""The `evaluation` block: where the test part starts, and which origins it has."""

import math
from collections.abc import Callable
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    WrapValidator,
    model_validator,
)

from armabench.core import limits
from armabench.core.contract import FitContext
from armabench.core.errors import InputError, SkipTask, suggest
from armabench.core.options import DateText, Horizon, OneOrMore, Options, Size
from armabench.core.series import Positions
from armabench.evaluation.metrics import metric_table

MIN_TRAINING = 4


def _test(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float):
        try:
            return TypeAdapter(DateText).validate_python(value)
        except ValueError:
            pass
    elif 0 < value < 1:
        return value
    elif value >= 1 and float(value).is_integer():
        return int(value)
    raise ValueError(f"{value} is not a fraction (0.2), a count (30) or a real date (2016-01-01)")


def _refit(value: object, handler: Callable[[object], object]) -> object:
    try:
        return handler(value)
    except ValueError:
        raise ValueError(f"{value} is neither never nor a count of origins, such as 12") from None


def _level(value: object) -> object:
    if isinstance(value, float) and 0 < value < 1:
        raise ValueError(f"levels are percentages: write {value * 100:g} for {value}")
    return value


def _distinct(levels: list[float]) -> list[float]:
    """Refuse levels that look alike, since columns are named after them."""
    levels = list(dict.fromkeys(levels))
    if len({f"{level:g}" for level in levels}) < len(levels) or "100" in map("{:g}".format, levels):
        raise ValueError(
            "levels must differ from each other, and from 100, in their first 6 digits"
        )
    return levels


Level = Annotated[float, Field(gt=0, lt=100), BeforeValidator(_level)]


class Scheme(Options):
    test: Annotated[int | float | str, BeforeValidator(_test)] = Field(
        default=0.2,
        description="the last part of the series: a fraction, a count, or its first date",
    )
    horizon: Horizon = Field(default=1, description="steps forecast from each origin")
    step: Size = Field(default=1, description="distance between origins")
    refit: Annotated[Size | Literal["never"], WrapValidator(_refit)] = Field(
        default="never", description="or fit again every so many origins"
    )
    window: Annotated[Size, Field(ge=MIN_TRAINING)] | None = Field(
        default=None, description="fit on at most this many latest points"
    )
    levels: Annotated[OneOrMore[Level], Field(max_length=10), AfterValidator(_distinct)] = Field(
        default=[80.0, 95.0], description="prediction intervals, in percent"
    )
    metric: str | None = Field(default=None, description="what ranks, tests and tunes; by the data")

    @model_validator(mode="after")
    def _ranks_by_a_metric(self) -> Self:
        names = [m.name for m in metric_table(self.levels).values() if m.best != "nominal"]
        if self.metric is not None and self.metric not in names:
            raise ValueError(f"metric {self.metric} cannot rank. {suggest(self.metric, names)}")
        return self

    def ranking(self, *, simulated: bool, several: bool) -> str:
        """Return the metric that ranks.

        Series in different units need a scaled error, and MASE would reward forecasting 0.
        """
        return self.metric or ("excess_pct" if simulated else "rmsse" if several else "rmse")

    def context(self, seed: int, *, rolling: bool) -> FitContext:
        """Say what will be asked of a fit. `rolling` is whether it serves several origins."""
        step = self.step if rolling else 0
        return FitContext(seed, self.horizon, step, self.metric or "mse", self.levels)

    @property
    def overlap(self) -> int:
        """How many origins one forecast spans."""
        return math.ceil(self.horizon / self.step)

    def require_storable(self, forecasts: int, cure: str) -> None:
        numbers = forecasts * (1 + 2 * len(self.levels))
        if forecasts > limits.FORECASTS_PER_TASK:
            limit = f"{limits.FORECASTS_PER_TASK:,}"
            raise InputError(f"{forecasts:,} forecasts are over the limit of {limit}; {cure}")
        if numbers > limits.NUMBERS_PER_TASK:
            raise InputError(
                f"{forecasts:,} forecasts with {len(self.levels)} levels are {numbers:,} numbers, "
                f"over the limit of {limits.NUMBERS_PER_TASK:,}; ask for fewer levels, or {cure}"
            )

    def test_start(self, length: int) -> int:
        """Return the first test position, for a test part given as a fraction or a count."""
        if isinstance(self.test, str):
            raise InputError("a date needs data with dates; give a fraction or a count")
        size = self.test if isinstance(self.test, int) else max(round(self.test * length), 1)
        return length - size

    def _too_little_training(self, test_start: int, length: int) -> str:
        """Word the complaint that a series has too few training points.

        A panel is cut at one date, so a late series holds only some of the test part.
        """
        if isinstance(self.test, int) and length < self.test + MIN_TRAINING:
            return (
                f"the series has {length} points and needs at least {self.test + MIN_TRAINING}: "
                f"{self.test} to test on and {MIN_TRAINING} to train on"
                + (". To mean a year, put it in quotes" if self.test in range(1800, 2200) else "")
            )
        return (
            f"the series has {max(test_start, 0)} of its {length} points before the test part, "
            f"and needs at least {MIN_TRAINING} there to train on; shorten the test part"
        )

    def origin_range(self, test_start: int, length: int) -> range:
        """Return a series' origins. Raise SkipTask if it is too short for this scheme."""
        test = length - test_start
        if test_start < MIN_TRAINING:
            raise SkipTask(self._too_little_training(test_start, length))
        if test <= 0:
            raise SkipTask(f"the series ends before the test part's first date, {self.test}")
        if test < self.horizon:
            raise SkipTask(
                f"the test part has {test} of the {length} points, and a horizon of "
                f"{self.horizon} needs at least {self.horizon}; raise test or lower horizon"
            )
        origins = range(test_start, length - self.horizon + 1, self.step)
        self.require_storable(len(origins) * self.horizon, "raise step or lower test")
        return origins

    def origins(self, test_start: int, length: int) -> Positions:
        origins = self.origin_range(test_start, length)
        return np.arange(origins.start, origins.stop, origins.step)

    def fit_origins(self, origins: range) -> range:
        """Return those origins before which the model is fitted anew."""
        return origins[:1] if self.refit == "never" else origins[:: self.refit]

    def count_fits(self, test_start: int, length: int) -> int:
        return len(self.fit_origins(self.origin_range(test_start, length)))

    def blocks(self, origins: Positions) -> list[Positions]:
        """Return the origins that each fit serves."""
        size = len(origins) if self.refit == "never" else self.refit
        return [origins[index : index + size] for index in range(0, len(origins), size)]
