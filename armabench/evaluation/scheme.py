"""The `evaluation` block: where the test part starts, and which origins it has."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, WrapValidator

from armabench.core import limits
from armabench.core.contract import Positions
from armabench.core.errors import InputError, SkipTask
from armabench.core.options import DateText, OneOrMore, Options, Size

MIN_TRAINING = 4


def _test(value: Any) -> Any:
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


def _refit(value: Any, handler: Any) -> Any:
    try:
        return handler(value)
    except ValueError:
        raise ValueError(f"{value} is neither never nor a count of origins, such as 12") from None


def _level(value: Any) -> Any:
    if isinstance(value, float) and 0 < value < 1:
        raise ValueError(f"levels are percentages: write {value * 100:g} for {value}")
    return value


Horizon = Annotated[Size, Field(le=limits.HORIZON)]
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
    levels: Annotated[OneOrMore[Level], Field(max_length=10)] = Field(
        default=[80.0, 95.0], description="prediction intervals, in percent"
    )

    def test_start(self, length: int) -> int:
        """For a test part given as a fraction or a count."""
        if isinstance(self.test, str):
            raise InputError("a date needs data with dates; give a fraction or a count")
        size = self.test if isinstance(self.test, int) else max(round(self.test * length), 1)
        return length - size

    def count_origins(self, test_start: int, length: int) -> int:
        """Raises SkipTask if the series is too short for this scheme."""
        test = length - test_start
        if test_start < MIN_TRAINING:
            raise SkipTask(
                f"the series has {length} points and needs at least {test + MIN_TRAINING}: "
                f"{test} to test on and {MIN_TRAINING} to train on"
                + ". To mean a year, put it in quotes"
                * (self.test in range(1800, 2200))
            )
        if test <= 0:
            raise SkipTask(f"the series ends before the test part's first date, {self.test}")
        if test < self.horizon:
            raise SkipTask(
                f"the test part has {test} of the {length} points, and a horizon of "
                f"{self.horizon} needs at least {self.horizon}; raise test or lower horizon"
            )
        origins = (test - self.horizon) // self.step + 1
        if origins * self.horizon > limits.FORECASTS_PER_TASK:
            raise InputError(
                f"{origins:,} origins of {self.horizon:,} steps are over the limit of "
                f"{limits.FORECASTS_PER_TASK:,} forecasts a task; raise step or lower test"
            )
        return origins

    def origins(self, test_start: int, length: int) -> Positions:
        return test_start + self.step * np.arange(self.count_origins(test_start, length))

    def count_fits(self, test_start: int, length: int) -> int:
        origins = self.count_origins(test_start, length)
        return 1 if self.refit == "never" else -(-origins // self.refit)


def metric_names(levels: list[float]) -> list[str]:
    """The metrics of every table, in the order of their columns."""
    by_level = [f"{name}_{level:g}" for name in ("coverage", "interval_score") for level in levels]
    excess = ["excess_pct", "excess_pct_low", "excess_pct_high"]
    return [*excess, "mse", "rmse", "mae", "mape", "smape", "mase", *by_level]


def summary_names(levels: list[float]) -> list[str]:
    """The numeric columns of the summary, any of which an `expect` rule may bound."""
    intervals = ["rmse_low", "rmse_high", "mase_low", "mase_high"]
    return ["n", "failed", *metric_names(levels), "fit_seconds", *intervals, "mean_rank", "skipped"]
