"""A network for one series: fitting it, and forecasting along sampled paths."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from armabench.core.contract import FitContext, FitSummary, Fitted, validation_size
from armabench.core.derived import Mapped
from armabench.core.distributions import Distribution, Generated
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.gaps import across_gaps
from armabench.core.series import Array, Positions, Series
from armabench.core.tails import ErrorSample
from armabench.models.base import require_points
from armabench.models.compose.gaps import up_to_last_value
from armabench.models.neural.bodies import name_of
from armabench.models.neural.devices import device_of
from armabench.models.neural.differencing import Differencing
from armabench.models.neural.one_step import (
    PREDICTION_CELLS,
    OneStep,
    Windowed,
    next_values,
    one_step,
)
from armabench.models.neural.options import BuiltIn, Neural
from armabench.models.neural.training import train

GRID = 2.0**10  # training magnifies the last digits, which depend on the series' units
MIN_LENGTH, SEASONS_SEEN = 12, 3
DEFAULT_CHUNK, LONGEST_DEFAULT_CHUNK = 20, 104
MOST_ERRORS, AMPLE_ERRORS = 4000, 300  # with fewer, their tails are taken to be Student's
FEWEST_PATHS, MOST_PATHS = 8, 512
PATH_NOISE = 0.001  # the share of the error variance that sampling may add to a forecast
PROBES, PROBE_PATHS = 16, 128  # origins inside the training part, whose paths give the intervals


@dataclass(frozen=True)
class _Paths:
    network: OneStep
    errors: Array  # standardised one-step errors, sorted, around a mean of 0

    def shocks(self, steps: int, paths: int, seed: int = 0) -> Array:
        """Give every step the errors' whole distribution, in an order of its own.

        Their mean is then exactly 0, so a network that is linear has no sampling noise at all.
        """
        spread = np.quantile(self.errors, (np.arange(paths) + 0.5) / paths)
        spread = (spread - spread.mean()) * self.errors.std() / (spread.std() or 1.0)
        return np.random.default_rng(seed).permuted(np.tile(spread, (steps, 1)), axis=1)

    @torch.no_grad()
    def run(self, inputs: Tensor, origins: Tensor, shocks: Array, *, mean: bool) -> Array:
        """Return each step's expected change, as (steps + 1, origins, paths), or their mean."""
        back = torch.arange(-self.network.chunk, len(shocks), device=inputs.device)[:, None]
        rows = max(PREDICTION_CELLS // (self.network.path_cost * shocks.shape[1]), 1)
        noise, parts = torch.tensor(shocks).to(inputs), []
        for part in torch.split(origins, rows):
            windows, later = torch.split(inputs[part + back], [self.network.chunk, len(shocks)])
            paths = self.network.continue_paths(windows, later[..., 1:], noise)
            parts.append(paths.mean(dim=2) if mean else paths)
        return np.asarray(torch.cat(parts, dim=1).cpu(), dtype=float)


class FittedNetwork(Fitted):
    def __init__(
        self, paths: _Paths, differencing: Differencing, history: Series, horizon: int
    ) -> None:
        self.paths, self.differencing, self._history = paths, differencing, history
        self._errors_by_horizon: dict[int, Distribution] = {}
        self._count = self._paths_needed(horizon)

    def parts(self) -> Mapping[str, object]:
        network = self.paths.network
        return {"module": network.body if isinstance(network, Windowed) else network}

    def _inputs(self, series: Series, ahead: int) -> Tensor:
        table = self.differencing.inputs(series, ahead)[0]
        return torch.tensor(table).to(next(self.paths.network.parameters()).detach())

    def _probes(self, horizon: int) -> tuple[Tensor, Tensor]:
        inputs = self._inputs(self._history, horizon)
        end = len(inputs) - horizon
        origins = np.linspace(max(self.paths.network.chunk, end - MOST_ERRORS), end, PROBES)
        return inputs, torch.tensor(origins.astype(np.int64), device=inputs.device)

    def _paths_needed(self, horizon: int) -> int:
        """Choose more paths where the network is nonlinear, which makes two sets disagree."""
        steps = min(max(horizon, 2), 10) - 1
        if horizon == 1:
            return 4 * FEWEST_PATHS  # only a gap can ask for more steps
        first, second = (
            self.paths.run(*self._probes(steps), self.paths.shocks(steps, 32, seed), mean=True)
            for seed in (1, 2)
        )
        noise = np.mean((first - second) ** 2) / 2 / (self.paths.errors.var() or 1.0)
        return int(np.clip(32 * noise / PATH_NOISE, FEWEST_PATHS, MOST_PATHS))

    def _errors(self, horizon: int) -> Distribution:
        if horizon not in self._errors_by_horizon:
            self._errors_by_horizon[horizon] = self._sampled_errors(horizon)
        return self._errors_by_horizon[horizon]

    def _sampled_errors(self, horizon: int) -> Distribution:
        """Return how far sampled futures fall from their forecast, as if from one origin."""
        shocks = self.paths.shocks(horizon, PROBES * PROBE_PATHS)
        if horizon == 1:
            return Generated.of_paths(self.differencing.undo(shocks).T[:, None])
        (inputs, origins), parts = self._probes(horizon), []
        for origin, own in zip(origins, np.split(shocks, PROBES, axis=1), strict=True):
            expected = self.paths.run(inputs, origin[None], own[:-1], mean=False)[:, 0]
            parts.append(expected - expected.mean(axis=1, keepdims=True) + own)
        return Generated.of_paths(self.differencing.undo(np.hstack(parts)).T[:, None])

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        network, warm_up = self.paths.network, self.differencing.model.warm_up

        def forecast(starts: Positions, steps: int) -> Distribution:
            inputs = self._inputs(series, steps)
            at = torch.tensor(starts - warm_up, device=inputs.device)
            if steps == 1:
                changes = np.asarray(next_values(network, inputs, at).cpu(), dtype=float)[None]
            else:  # feeding a nonlinear network its own mean would not give the mean
                changes = self.paths.run(
                    inputs, at, self.paths.shocks(steps - 1, self._count), mean=True
                )
            mean = (
                self.differencing.baseline(series, starts, steps)
                + self.differencing.undo(changes).T
            )
            return Mapped.shifted(self._errors(steps), mean)

        return across_gaps(forecast, series.values, origins, horizon, warm_up + network.chunk)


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


def _error_pool(network: OneStep, inputs: Tensor, counts: Tensor, held_out: int) -> Array:
    """Return one-step errors, widened to the size of those that training did not see."""
    first = max(network.chunk, len(inputs) - MOST_ERRORS)
    origins = first + counts[first:].nonzero()[:, 0]
    errors = np.asarray((inputs[origins, 0] - next_values(network, inputs, origins)).cpu(), float)
    unseen = errors[np.asarray(origins.cpu()) >= len(inputs) - held_out]
    overall = np.mean(errors**2)
    size = np.sqrt(max(overall, (overall + np.mean(unseen**2)) / 2))
    if len(errors) < AMPLE_ERRORS:
        few = ErrorSample.of(np.array([size]), max(len(errors) - 2, 3))
        return few.quantile((np.arange(999) + 0.5) / 999)
    return np.asarray(np.sort(errors - errors.mean()) * size / (errors.std() or 1.0))


def fit_network(options: Neural, history: Series, context: FitContext) -> FittedNetwork:
    require_points(history, MIN_LENGTH)
    device, history = device_of(options.device), up_to_last_value(history, context.horizon)
    differencing, period = Differencing.of(options, history, context.horizon), history.period
    table, changes = differencing.inputs(history, 0)
    inputs = torch.tensor(np.rint(table * GRID) / GRID, dtype=torch.float32, device=device)
    counts = torch.tensor(~np.isnan(changes)).to(inputs)
    held_out = validation_size(len(history))
    points = len(changes) - held_out
    chunk = _chunk_size(options.chunk_size, points, period)

    seasonal = options.recipe == "tuned" and period > 1
    lags = list(range(period, chunk + 1, period))[:SEASONS_SEEN] if seasonal else []

    def build() -> OneStep:
        torch.manual_seed(context.seed)
        return one_step(options, chunk, table.shape[1], lags, points).to(device)

    network, (curve, notes) = train(build, options, inputs, counts, held_out, context.horizon)
    paths = _Paths(network, _error_pool(network, inputs, counts, held_out))
    fitted = FittedNetwork(paths, differencing, history, context.horizon)
    units = differencing.model.sigma**2
    if isinstance(options, BuiltIn) and options.dropout and options.layers == 1:
        notes.append("dropout acts between layers, so it does nothing with one layer")
    fitted.summary = FitSummary(
        f"{name_of(options)}chunk {chunk}{differencing.name})",
        notes=notes,
        warm_up=differencing.model.warm_up + chunk,
        loss=[row | {part: row[part] * units for part in ("train", "validation")} for row in curve],
    )
    return fitted
