"""What passes between the record and the workers. Everything is already in its stored form."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pydantic_core

from armabench.core.contract import Array, Forecast

OK, FAILED, SKIPPED = "ok", "failed", "skipped"


class DamagedRow(ValueError):
    pass


class SeriesRow(NamedTuple):
    id: int
    data: int  # a spec
    name: str
    seed: int | None  # of a simulated series
    period: int
    calendar: str | None
    times: bytes | None
    points: bytes | None  # a simulated series' arrive with its first outcome


class Task(NamedTuple):
    id: int
    label: str
    model: str  # specs, as JSON
    evaluation: str
    data: str
    data_seed: int | None
    points: bytes | None
    period: int
    test_start: int | None  # None to forecast past the series' end
    seed: int
    timeout: float | None


class Outcome(NamedTuple):
    task: int
    status: str
    message: str = ""
    fitted: str = ""
    metrics: str = "{}"
    by_step: str = "{}"
    details: str = "{}"
    forecast: bytes | None = None
    simulated: bytes | None = None


@dataclass
class Plan:
    """The rows of a new record. Ids count from 0, and a task's id is its place in the queue."""

    specs: dict[str, int] = field(default_factory=dict)
    cells: list[tuple[int, str, int, int]] = field(default_factory=list)
    series: list[SeriesRow] = field(default_factory=list)
    # (series, model, evaluation, test_start, seed) -> (id, label, timeout)
    tasks: dict[tuple[int, int, int, int, int], tuple[int, str, float | None]] = field(
        default_factory=dict
    )
    entries: list[tuple[int, int, str, int]] = field(default_factory=list)

    def spec(self, text: str) -> int:
        return self.specs.setdefault(text, len(self.specs))


def to_json(value: Any) -> str:
    """Strict JSON: NaN becomes null, and NumPy scalars become numbers."""
    return pydantic_core.to_json(value, inf_nan_mode="null", fallback=lambda x: x.tolist()).decode()


def pack(values: Any) -> bytes:
    return np.asarray(values, dtype="<f8").tobytes()


def unpack(content: bytes) -> Array:
    if not isinstance(content, bytes) or len(content) % 8:
        raise DamagedRow("an array is cut short")
    return np.frombuffer(content, dtype="<f8")


def pack_forecast(forecast: Forecast, levels: list[float]) -> bytes:
    ends = (side[level] for level in levels for side in (forecast.lower, forecast.upper))
    return pack([forecast.mean, *ends])


def unpack_forecast(content: bytes, horizon: int, levels: list[float]) -> Forecast:
    values, arrays = unpack(content), 1 + 2 * len(levels)
    if not len(values) or len(values) % (arrays * horizon):
        raise DamagedRow("a forecast is cut short")
    mean, *ends = values.reshape(arrays, -1, horizon)
    lower, upper = (dict(zip(levels, ends[side::2], strict=True)) for side in (0, 1))
    return Forecast(mean, lower, upper)
