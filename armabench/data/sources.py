"""The keys of real data: a file, or a data set that pmdarima ships."""

import codecs
import dataclasses
import importlib
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from armabench.core.errors import InputError, suggest
from armabench.core.options import DateText, OneOrMore, Options, Period, Text
from armabench.data.calendar import MINUTE, Calendar, Timeline, to_times
from armabench.data.observed import Loaded, Observed, time_span

MONTHLY, QUARTERLY, YEARLY = (Calendar("month", months) for months in (1, 3, 12))
DATASETS = {
    "airpassengers": (MONTHLY, "1949"),
    "ausbeer": (QUARTERLY, "1956"),
    "austres": (QUARTERLY, "1971-04"),
    "heartrate": (Calendar(), "1970"),
    "lynx": (YEARLY, "1821"),
    "sunspots": (MONTHLY, "1749"),
    "taylor": (Calendar("time", 30 * MINUTE), "2000-06-05"),
    "wineind": (MONTHLY, "1980"),
    "woolyrnq": (QUARTERLY, "1965"),
}


class Source(Options):
    period: Period | None = Field(default=None, description="steps in a season; from the dates")
    start: DateText | None = Field(default=None, description="the first date to keep")
    end: DateText | None = Field(default=None, description="the last date to keep")

    def read(self) -> Loaded:
        raise NotImplementedError

    def in_range(self, times: np.ndarray, *, dated: bool) -> np.ndarray:
        keep = np.ones(len(times), bool)
        if self.start:
            keep &= times >= time_span(self.start, dated=dated)[0]
        if self.end:
            keep &= times < time_span(self.end, dated=dated)[1]
        if not keep.any():
            raise InputError("no row lies between start and end; widen them")
        return keep

    def load(self) -> Loaded:
        loaded = self.read()
        series = [dataclasses.replace(s, period=self.period or s.period) for s in loaded.series]
        periods = {s.period for s in series}
        settled = loaded.settled | ({"period": periods.pop()} if len(periods) == 1 else {})
        return dataclasses.replace(loaded, series=series, settled=settled)


def _known_encoding(name: str) -> str:
    try:
        codecs.getincrementaldecoder(name)
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name} is not an encoding; try utf-8 or cp1252") from None
    return name


class DataFile(Source):
    """A CSV, TSV, xlsx or parquet file with one series or many."""

    path: Text
    time: OneOrMore[Text] | None = Field(default=None, description="the column(s) of dates")
    value: OneOrMore[Text] | None = Field(default=None, description="the column(s) of values")
    id: OneOrMore[Text] | None = Field(default=None, description="the column(s) naming each series")
    date_format: Text | None = Field(
        default=None, description="as strptime takes it, such as %d/%m/%Y"
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="the decimal mark")
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    missing: OneOrMore[Text] | None = Field(
        default=None, description="more words that mean no value"
    )
    sheet: Text | None = Field(default=None, description="a name, or a number from 1")
    repeats: Literal["sum", "mean", "last"] | None = Field(
        default=None, description="merge repeated dates"
    )
    gaps: Literal["keep", "close"] = Field(
        default="keep", description="close takes rows as consecutive"
    )

    def read(self) -> Loaded:
        loaded: Loaded = importlib.import_module("armabench.data.files.reader").read_file(self)
        return loaded


def _known_dataset(name: str) -> str:
    if name.lower() not in DATASETS:
        raise ValueError(f"{name} is not a data set. {suggest(name, DATASETS)}")
    return name.lower()


class Dataset(Source):
    """A series that pmdarima ships."""

    name: Annotated[str, AfterValidator(_known_dataset)] = Field(description=", ".join(DATASETS))

    def read(self) -> Loaded:
        from pmdarima import datasets

        values = np.array(getattr(datasets, f"load_{self.name}")(), dtype=float)
        values = values[: np.flatnonzero(~np.isnan(values))[-1] + 1]
        calendar, first = DATASETS[self.name]
        times = calendar.advance(int(to_times(np.datetime64(first))), np.arange(len(values)))
        keep = self.in_range(times, dated=calendar.dated)
        series = Observed(self.name, values[keep], calendar.period, Timeline(calendar, times[keep]))
        return Loaded([series], "pmdarima's data sets")
