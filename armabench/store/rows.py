"""The record's rows, and how arrays and series are stored in them."""

import dataclasses
import functools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

import numpy as np
import pydantic_core
from numpy.typing import ArrayLike

from armabench.core.forecast import Forecast, Levels
from armabench.core.seeds import canonical
from armabench.core.series import Array, Series
from armabench.core.settings import Settings
from armabench.data.calendars.calendar import Calendar
from armabench.data.calendars.holidays import Holidays
from armabench.data.calendars.timeline import Timeline
from armabench.data.real.observed import Observed

OK, FAILED, SKIPPED = "ok", "failed", "skipped"
DRAWN = "drawn_"  # starts the keys, among a task's metrics, of coefficients that were drawn


class DamagedRow(ValueError):
    pass


class CellRow(NamedTuple):
    id: int
    settings: str
    data: int  # a spec
    evaluation: int


class SeriesRow(NamedTuple):
    id: int
    data: int
    name: str
    seed: int | None  # of a simulated series
    period: int
    calendar: str | None = None
    times: bytes | None = None
    points: bytes | None = None  # a simulated series' arrive with its first outcome
    about: str | None = None
    regressors: bytes | None = None


class TaskRow(NamedTuple):
    id: int  # its place in the queue
    label: str
    timeout: float | None
    series: int
    model: int
    evaluation: int
    test_start: int
    seed: int
    batch: int  # the first of the tasks that run together with it


class EntryRow(NamedTuple):
    cell: int
    replicate: int
    label: str
    task: int


class Drawn(NamedTuple):
    """The columns of a series' row that a worker's simulation fills in."""

    points: bytes
    about: str
    regressors: bytes | None

    @classmethod
    def of(cls, series: Series) -> "Drawn":
        about = {"periods": series.periods, "known": [*series.known], "past": [*series.past]}
        columns = [*series.known.values(), *series.past.values()]
        return cls(pack(series.values), to_json(about | {"ids": ()}), pack(columns) or None)


class Outcome(NamedTuple):
    task: int
    status: str
    message: str = ""
    fitted: str = ""
    metrics: str = "{}"
    by_step: str = "{}"
    details: str = "{}"
    forecast: bytes | None = None
    losses: bytes | None = None
    simulated: Drawn | None = None

    @property
    def size(self) -> int:
        """Roughly how many bytes it holds."""
        return sum(len(part or "") for part in (self.forecast, *(self.simulated or ())))


class Details(TypedDict, total=False):
    """What the report tells about a fit. docs/run-folder.md has each row's keys."""

    notes: list[str]
    coefficients: list[Settings]
    trace: list[Settings]
    trials: list[Settings]
    members: list[Settings]
    loss: list[Settings]
    effects: list[Settings]
    lag_response: list[float]
    residuals: Settings
    validation_mse: float


@dataclass
class Plan:
    """The rows of a new record. Ids count from 0."""

    specs: dict[str, int] = field(default_factory=dict)
    cells: list[CellRow] = field(default_factory=list)
    # A real series is packed only as it is written, so that a large panel is held once.
    series: list[tuple[SeriesRow, Observed | None]] = field(default_factory=list)
    tasks: list[TaskRow] = field(default_factory=list)
    entries: list[EntryRow] = field(default_factory=list)

    def spec(self, text: str) -> int:
        return self.specs.setdefault(text, len(self.specs))

    def series_rows(self) -> Iterable[SeriesRow]:
        return (row if real is None else _packed(row, real) for row, real in self.series)


def to_json(value: object) -> str:
    """Write strict JSON: NaN becomes null, and NumPy scalars become numbers."""
    return pydantic_core.to_json(value, inf_nan_mode="null", fallback=lambda x: x.tolist()).decode()


def pack(values: ArrayLike) -> bytes:
    return np.asarray(values, dtype="<f8").tobytes()


def unpack(content: bytes | None) -> Array:
    if not isinstance(content, bytes) or len(content) % 8:
        raise DamagedRow("an array is cut short")
    return np.frombuffer(content, dtype="<f8")


def pack_forecast(forecast: Forecast, levels: Levels) -> bytes:
    ends = (side[level] for level in levels for side in (forecast.lower, forecast.upper))
    return pack([forecast.mean, *ends])


def unpack_forecast(content: bytes | None, horizon: int, levels: Sequence[float]) -> Forecast:
    values, arrays = unpack(content), 1 + 2 * len(levels)
    if not len(values) or len(values) % (arrays * horizon):
        raise DamagedRow("a forecast is cut short")
    mean, *ends = values.reshape(arrays, -1, horizon)
    lower, upper = (dict(zip(levels, ends[side::2], strict=True)) for side in (0, 1))
    return Forecast(mean, lower, upper)


@functools.lru_cache(maxsize=64)
def _calendar_text(calendar: Calendar) -> str:
    return canonical(dataclasses.asdict(calendar))


@functools.lru_cache(maxsize=8)  # a panel's series share their timelines
def _timeline(calendar: str, times: bytes) -> Timeline:
    keys: Settings = json.loads(calendar)
    keys |= {key: tuple(value) for key, value in keys.items() if isinstance(value, list)}
    return Timeline(Calendar(**keys), np.frombuffer(times, "<i8"))


def _packed(row: SeriesRow, series: Observed) -> SeriesRow:
    about: Settings = {"periods": series.periods, "ids": series.ids}
    about |= {"known": tuple(series.known), "past": tuple(series.past)}
    about |= {"holidays": series.holidays} if series.holidays else {}
    columns = [c[: len(series.values)] for c in (*series.known.values(), *series.past.values())]
    times = series.timeline.times
    return row._replace(
        calendar=_calendar_text(series.timeline.calendar),
        times=b"" if times is None else np.asarray(times[: len(series.values)], "<i8").tobytes(),
        points=pack(series.values),
        about=to_json(about),
        regressors=pack(columns) if columns else None,
    )


def observed_of(row: SeriesRow) -> Observed:
    """Rebuild a series from its row.

    A simulated one has no values until some task has finished on it.
    """
    values = np.zeros(0) if row.points is None else unpack(row.points)
    about: Settings = {"periods": [row.period] * (row.period > 1)} | json.loads(row.about or "{}")
    known, past = about.get("known", []), about.get("past", [])
    table = unpack(row.regressors or b"")
    if len(table) != len(values) * len(known + past):
        raise DamagedRow("a regressor is cut short")
    columns = list(table.reshape(len(known + past), len(values)))
    return Observed(
        row.name,
        values,
        tuple(about["periods"]),
        _timeline(row.calendar, row.times or b"") if row.calendar else Timeline(),
        dict(zip(past, columns[len(known) :], strict=True)),
        dict(zip(known, columns, strict=False)),
        tuple(about.get("ids", ())),
        Holidays(*about["holidays"]) if "holidays" in about else None,
    )
