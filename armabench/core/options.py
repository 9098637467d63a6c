"""The base of every config block, and the field types they share."""

import datetime
import re
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from armabench.core import limits

Item = TypeVar("Item")


class Options(BaseModel):
    """Immutable and strict: `hidden_units: true` is an error, never 1."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
    )

    def settled(self) -> Self:
        """Return the options with whatever must be looked up filled in.

        Raises InputError for what validation alone cannot find.
        """
        return self


class Range(Options):
    """The numbers from `low` to `high`, spread evenly, or evenly in their logarithm."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError("low is above high")
        if self.log and self.low <= 0:
            raise ValueError("a log range needs low above 0")
        return self

    def at(self, share: Any) -> Any:
        """Return the number that this share of the range lies below; of an array, an array."""
        if self.log:
            return self.low * (self.high / self.low) ** share
        return self.low + (self.high - self.low) * share


def _whole(value: object) -> object:
    value = value.item() if hasattr(value, "item") else value  # a NumPy scalar
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: object) -> object:
    return list(value) if isinstance(value, list | tuple) else [value]


def _text(value: object) -> object:
    return str(value) if type(value) in (int, float, datetime.date, datetime.datetime) else value


def _date(text: str) -> str:
    if re.fullmatch(r"\d{4}-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d)?)?)?", text):
        try:
            datetime.datetime.fromisoformat(text if len(text) > len("2016-02") else f"{text}-01")
        except ValueError as error:
            raise ValueError(f"{text} is not a date: {error}") from None
    elif not re.fullmatch(r"\d+|\d{4}-?[Qq][1-4]", text):
        raise ValueError(f"{text} is not a date. Write it as 2016-02-28, 2016-02, 2016-Q1 or 2016")
    return text


# Constraints come before the validator so that they reach the JSON Schema.
Count = Annotated[int, Field(ge=0), BeforeValidator(_whole)]
Size = Annotated[int, Field(ge=1), BeforeValidator(_whole)]
Period = Annotated[int, Field(ge=1, le=limits.PERIOD), BeforeValidator(_whole)]
Positive = Annotated[float, Field(gt=0)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Text = Annotated[str, BeforeValidator(_text)]
DateText = Annotated[str, BeforeValidator(_text), AfterValidator(_date)]
OneOrMore = Annotated[list[Item], BeforeValidator(_listed)]
Horizon = Annotated[Size, Field(le=limits.HORIZON)]
Order = Annotated[Count, Field(le=limits.ARIMA_ORDER)]


class DataBlock(Options):
    """What simulated and real data have in common."""

    label: Text | None = Field(default=None, description="its name in tables and figures")
