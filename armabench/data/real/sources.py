"""The keys of real data: a file or DataFrame, or a data set that pmdarima ships."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from armabench.core import limits
from armabench.core.errors import suggest
from armabench.core.options import DataBlock, DateText, OneOrMore, Text

# Each with the months in its step, or else its minutes; and its first date.
DATASETS = {
    "airpassengers": (1, 0, "1949"),
    "ausbeer": (3, 0, "1956"),
    "austres": (3, 0, "1971-04"),
    "heartrate": (0, 0, "1970"),
    "lynx": (12, 0, "1821"),
    "sunspots": (1, 0, "1749"),
    "taylor": (0, 30, "2000-06-05"),
    "wineind": (1, 0, "1980"),
    "woolyrnq": (3, 0, "1965"),
}
FRAME = "<DataFrame "  # starts the path that stands for one


def _periods(periods: list[float]) -> list[float]:
    if min(periods) > limits.PERIOD:
        raise ValueError(f"the shortest period is over the limit of {limits.PERIOD:,}")
    if any(1 < period < 2 for period in periods):
        raise ValueError("a period is 1, for none, or 2 or more")
    return [int(period) if period == int(period) else period for period in sorted(set(periods))]


def _holidays(code: str) -> str:
    from armabench.data.calendars.holidays import known_code

    return known_code(code)


def _zone(name: str) -> str:
    from armabench.data.calendars.timeline import zone_of

    zone_of(name)
    return name


def _known_encoding(name: str) -> str:
    try:
        codecs.getincrementaldecoder(name)
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name} is not an encoding; try utf-8 or cp1252") from None
    return name


Periods = Annotated[
    OneOrMore[Annotated[float, Field(ge=1, le=limits.LONGER_PERIOD)]],
    Field(min_length=1, max_length=6),
    AfterValidator(_periods),
]
Columns = OneOrMore[Text] | None
# A flag cannot hold an empty list, so "" says the same.
ColumnsOrNone = (
    Annotated[OneOrMore[Text], AfterValidator(lambda names: [*filter(None, names)])] | None
)


class Source(DataBlock):
    period: Periods | None = Field(default=None, description="steps in each season; from the dates")
    start: DateText | None = Field(default=None, description="the first date to keep")
    end: DateText | None = Field(default=None, description="the last date to keep")
    holidays: Annotated[Text, AfterValidator(_holidays)] | None = Field(
        default=None, description="a country or region, such as US or AU-VIC"
    )
    dated_by: Literal["start", "end"] | None = Field(
        default=None, description="which end of its week or month a date names; from the data"
    )
    non_negative: bool | None = Field(
        default=None, description="no forecast below 0; by default, while the series never was"
    )


class DataFile(Source):
    """A CSV, TSV, xlsx or parquet file with one series or many."""

    path: Text
    time: ColumnsOrNone = Field(default=None, description='the column(s) of dates; "" for none')
    value: Columns = Field(default=None, description="the column(s) of values")
    id: ColumnsOrNone = Field(
        default=None, description='the column(s) naming each series; "" for none'
    )
    known: Columns = Field(default=None, description="columns known ahead, such as a price")
    past: Columns = Field(default=None, description="columns known only before the origin")
    timezone: Annotated[Text, AfterValidator(_zone)] | None = Field(
        default=None, description="the clock that seasons follow, such as Europe/Berlin"
    )
    align: Literal["dates", "ends"] | None = Field(
        default=None, description="dates: series share their cuts; ends: each has its own"
    )
    date_format: Text | None = Field(
        default=None, description="as strptime takes it, such as %d/%m/%Y"
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="the decimal mark")
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        default=None, description="such as cp1251"
    )
    missing: Columns = Field(default=None, description="more words that mean no value")
    sheet: Text | None = Field(default=None, description="a name, or a number from 1")
    repeats: Literal["sum", "mean", "last"] | None = Field(
        default=None, description="merge repeated dates: sum, mean or last"
    )
    gaps: Literal["keep", "missing", "zero", "close"] = Field(
        default="keep", description="an absent date is missing, or zero; close skips it"
    )


def _known_dataset(name: str) -> str:
    if name.lower() not in DATASETS:
        raise ValueError(f"{name} is not a data set. {suggest(name, DATASETS)}")
    return name.lower()


class Dataset(Source):
    """A series that pmdarima ships."""

    name: Annotated[str, AfterValidator(_known_dataset)] = Field(description=", ".join(DATASETS))
