"""From a series to a fitted network: differencing, scaling, training and intervals."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from armabench.core.contract import (
    Array,
    FitContext,
    FitSummary,
    Forecast,
    OnePassFitted,
    Positions,
    Series,
    validation_size,
)
from armabench.core.errors import InputError, SkipTask
from armabench.core.windows import roll_forward, windows_before
from armabench.kernels.sarima.model import difference, differencing
from armabench.kernels.sarima.stationarity import choose_differences, rounding_noise
from armabench.models.neural.network import Network
from armabench.models.neural.options import Recurrent
from armabench.models.neural.training import train

MIN_LENGTH, SEASONS_SEEN = 12, 3
DEFAULT_CHUNK, LONGEST_DEFAULT_CHUNK = 20, 104
# Errors at step h overlap, so h of them are worth about one independent error.
MIN_INDEPENDENT_ERRORS = 8


@dataclass(frozen=True)
class FittedNetwork(OnePassFitted):
    network: Network
    chunk: int
    differences: tuple[int, int, int]  # d, D and the period
    centre: float
    scale: float
    errors: Array  # absolute held-out errors, (origins, steps), each column sorted, NaN last
    summary: FitSummary

    def points(self, values: Array, origins: Positions, horizon: int) -> Array:
        delta = differencing(*self.differences)
        z = (difference(values, *self.differences) - self.centre) / (self.scale or 1.0)
        windows = windows_before(z, origins - len(delta), self.chunk)
        changes = self.centre + self.scale * roll_forward(self.network.next_value, windows, horizon)
        columns = iter(changes.T)
        recent = windows_before(values, origins, len(delta))
        return roll_forward(lambda past: next(columns) + past @ delta[::-1], recent, horizon)

    def width(self, level: float, horizon: int) -> Array:
        """The split-conformal quantile at each step, or NaN where errors are too few for it."""
        errors = self.errors[:, :horizon]
        counts = np.count_nonzero(~np.isnan(errors), axis=0)
        rank = np.ceil((counts + 1) * level / 100).astype(int)
        quantile = errors[np.minimum(rank, len(errors)) - 1, np.arange(errors.shape[1])]
        enough = counts >= MIN_INDEPENDENT_ERRORS * np.arange(1, len(counts) + 1)
        width = np.where(enough & (rank <= counts), quantile, np.nan)
        return np.append(width, np.full(horizon - len(width), np.nan))

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        widths = {level: self.width(level, horizon) for level in levels}
        return Forecast.symmetric(self.points(series.values, origins, horizon), widths)


def _device(name: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        name = "cuda" if available["cuda"] else "cpu"
    device = torch.device(name)
    if not available.get(device.type, True):
        raise InputError(f"PyTorch finds no {name} device here; set device: cpu or device: auto")
    return device


def _chunk_size(given: int | None, points: int, period: int) -> int:
    if given is None:
        wanted = max(DEFAULT_CHUNK, period * min(SEASONS_SEEN, LONGEST_DEFAULT_CHUNK // period))
        given = max(min(wanted, points // 3), 1)
    if points < given + 4:
        raise SkipTask(
            f"chunk_size {given} needs at least {given + 4} points after differencing and "
            f"validation, and there are {max(points, 0)}; lower chunk_size"
        )
    return given


def _sorted_errors(fitted: FittedNetwork, y: Array, held_out: int, horizon: int) -> Array:
    origins, steps = (
        np.arange(len(y) - held_out, len(y)),
        min(horizon, max(held_out // MIN_INDEPENDENT_ERRORS, 1)),
    )
    actual = np.append(y, np.full(steps, np.nan))[origins[:, None] + np.arange(steps)]
    return np.sort(np.abs(actual - fitted.points(y, origins, steps)), axis=0)


def _notes(options: Recurrent, curve: list[dict[str, float]], held_out: int) -> list[str]:
    notes = []
    scores = [row["validation"] for row in curve]
    if (
        scores[-1] == min(scores)
        and scores[-1] < (0.99 - 2 / held_out) * scores[len(scores) * 3 // 4 - 1]
    ):
        notes.append("training stopped while still improving; raise max_steps")
    if options.dropout and options.layers == 1:
        notes.append("dropout acts between layers, so it does nothing with one layer")
    return notes


def fit_network(options: Recurrent, history: Series, context: FitContext) -> FittedNetwork:
    options.require(history, MIN_LENGTH)
    y, period = history.values, history.period
    d, seasonal_d = choose_differences(y, period, options.d, options.D if period > 1 else 0)
    changes = difference(y, d, seasonal_d, period)
    held_out = validation_size(len(y))
    chunk = _chunk_size(options.chunk_size, len(changes) - held_out, period)
    # After two differences, a mean would be a quadratic trend. All in float64, before any cast.
    centre = float(changes[0] + (changes - changes[0]).mean()) if d + seasonal_d < 2 else 0.0
    scale = float(np.sqrt(np.mean((changes - centre) ** 2)))
    scale = scale if scale > rounding_noise(y) else 0.0

    torch.manual_seed(context.seed)
    seasonal = options.recipe == "tuned" and period > 1
    lags = list(range(period, chunk + 1, period))[:SEASONS_SEEN] if seasonal else []
    network = Network(options, lags, len(changes) - held_out).to(_device(options.device))
    curve = train(network, options, (changes - centre) / (scale or 1.0), held_out, chunk)
    loss = [row | {part: row[part] * scale**2 for part in ("train", "validation")} for row in curve]
    name = f"{options.cell}({options.layers}x{options.hidden_units}, chunk {chunk}"
    name += f"{f', d={d}' if d else ''}{f', D={seasonal_d}' if seasonal_d else ''})"
    notes = _notes(options, curve, held_out)
    summary = FitSummary(
        name,
        notes=notes,
        warm_up=len(y) - len(changes) + chunk,
        tables=lambda: {"loss": loss},
    )
    bare = FittedNetwork(network, chunk, (d, seasonal_d, period), centre, scale, y[:0], summary)
    fitted = dataclasses.replace(bare, errors=_sorted_errors(bare, y, held_out, context.horizon))
    if np.isnan(fitted.width(95, context.horizon)).any():
        notes.append("intervals are empirical, and withheld where held-out errors are too few")
    return fitted
