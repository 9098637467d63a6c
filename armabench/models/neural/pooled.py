"""One network across all series, which gives every step and quantile at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from armabench.core.contract import (
    FitContext,
    FitSummary,
    Forecast,
    Forecaster,
    Levels,
    OnePassFitted,
)
from armabench.core.errors import SkipTask
from armabench.core.gaps import observed
from armabench.core.series import Positions, Series
from armabench.models.gaps import GapsBridged, up_to_last_value
from armabench.models.neural.bodies import body_of, device_of, name_of
from armabench.models.neural.optimisers import Adam
from armabench.models.neural.options import Neural
from armabench.models.neural.windows import Windows
from armabench.models.quantiles import from_grid

QUANTILES = (0.025, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.975)
# The share of the distribution that each stands for, in the mean.
SHARES = np.diff([0, *np.convolve(QUANTILES, [0.5, 0.5], "valid"), 1])
HORIZONS_BACK, MOST_CELLS = 10, 40_000_000  # where training origins lie, and their table's size
MOST_STEPS, EPOCHS, FEWEST_WINDOWS = 1500, 60, 8
RATES, WEIGHT_DECAY, WARM_UP_SHARE = {"MLP": 0.006, "LSTM": 0.015, "GRU": 0.015}, 0.25, 0.2
CHECKS, HELD_OUT_SHARE, ROWS_AT_ONCE = 10, 0.02, 2048


class _Network(nn.Module):
    def __init__(self, options: Neural, patches: Tensor, ahead: Tensor, patch: int) -> None:
        super().__init__()
        (_, steps, features), (_, horizon, known) = patches.shape, ahead.shape
        self.patch, self.body = patch, body_of(options, steps, features, horizon * len(QUANTILES))
        self.skip = nn.Linear(steps * patch, horizon, bias=False)
        nn.init.zeros_(self.skip.weight)
        self.by_target = None
        if known:  # one small network for all steps, so that a promotion is learnt once
            self.by_target = nn.Sequential(
                nn.Linear(known, 32), nn.ReLU(), nn.Linear(32, len(QUANTILES))
            )

    def forward(self, patches: Tensor, ahead: Tensor) -> Tensor:
        """As (batch, quantiles, horizon), in spreads around the centre."""
        learnt = self.body(patches).view(len(patches), len(QUANTILES), -1)
        found: Tensor = learnt + self.skip(patches[..., : self.patch].flatten(1))[:, None]
        if self.by_target:
            found += self.by_target(ahead).transpose(1, 2)
        return found


def _examples(windows: Windows, panel: Sequence[Series], seed: int) -> list[np.ndarray]:
    """Patches, what is known ahead, targets, and weights that put errors on the MASE scale."""
    rng, horizon, parts = np.random.default_rng(seed), windows.horizon, []
    columns = 2 + 2 * windows.columns.count + 8 * windows.calendar
    each = max(MOST_CELLS // (columns * (windows.length + horizon) * len(panel)), 4)
    back = max(HORIZONS_BACK * horizon, 20_000 // len(panel))
    for series in panel:
        y = series.values
        origins = np.arange(max(len(y) - back, min(3, len(y) - 1), 1), len(y))
        origins = origins[y[origins - 1] == y[origins - 1]]
        lag = series.period if len(y) > 2 * series.period else 1
        changes = np.abs(observed(y[lag:] - y[:-lag]))
        if not len(origins) or not changes.any():
            continue
        batch = windows.read(
            series, np.sort(rng.permutation(origins)[:each]) if len(origins) > each else origins
        )
        origins = batch.origins
        actual = np.append(y, np.full(horizon, np.nan))[origins[:, None] + np.arange(horizon)]
        targets = (actual - batch.centre) / np.where(batch.spread > 0, batch.spread, np.nan)
        weights = np.minimum(batch.spread / changes.mean(), 10) * (targets == targets)
        parts.append((batch.patches, batch.ahead, np.nan_to_num(targets).clip(-1e3, 1e3), weights))
    if sum(len(part[0]) for part in parts) < FEWEST_WINDOWS:
        raise SkipTask("the series have too few points that vary to train a pooled network on")
    return [np.concatenate(arrays, dtype=np.float32) for arrays in zip(*parts, strict=True)]


def _train(
    options: Neural, network: _Network, examples: list[Tensor], effort: float
) -> list[dict[str, float | str]]:
    patches, ahead, targets, weights = examples
    chances = torch.tensor(QUANTILES, device=patches.device)[:, None]
    order = torch.randperm(len(patches)).to(patches.device)
    checked, rows = order.tensor_split([min(math.ceil(HELD_OUT_SHARE * len(order)), 1000)])
    steps = options.max_steps or round(
        effort * np.clip(EPOCHS * len(rows) / options.batch, 100, MOST_STEPS)
    )
    adam = Adam([p for p in network.parameters() if p.requires_grad], WEIGHT_DECAY)
    peak = options.learning_rate or RATES.get(options.title, 0.003)

    def loss_and_gradient(found: Tensor, rows: Tensor) -> tuple[float, Tensor]:
        """The pinball loss is so simple that its gradient by hand halves a step."""
        errors = found.detach() - targets[rows, None]
        gradient = errors.sign().add_(1 - 2 * chances).mul_(weights[rows, None] / errors.numel())
        return float(gradient.flatten() @ errors.flatten()), gradient

    curve: list[dict[str, float | str]] = []
    losses = []
    for step in range(1, steps + 1):
        batch = rows[torch.randint(len(rows), (options.batch,)).to(rows.device)]
        found = network(patches[batch], ahead[batch])
        loss, gradient = loss_and_gradient(found, batch)
        done, gradients = (
            step / steps,
            torch.autograd.grad(found, adam.parameters, gradient, materialize_grads=True),
        )
        with torch.no_grad():
            adam.step(
                gradients, peak * min(done / WARM_UP_SHARE, (1.01 - done) / (1 - WARM_UP_SHARE))
            )
            losses.append(loss)
            if step * CHECKS // steps > len(curve):
                held = loss_and_gradient(network.eval()(patches[checked], ahead[checked]), checked)[
                    0
                ]
                if not math.isfinite(held):
                    raise FloatingPointError("training diverged; lower learning_rate")
                row = {"step": step, "train": float(np.mean(losses)), "validation": held}
                curve.append({**row, "kept": steps, "scale": "scaled pinball"})
                network.train(step < steps)
                losses = []
    return curve


@dataclass(frozen=True)
class _Pooled(OnePassFitted):
    network: _Network
    windows: Windows
    summary: FitSummary

    def fit(self, history: Series, context: FitContext) -> "_Pooled":
        return self

    @torch.no_grad()
    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Levels
    ) -> Forecast:
        device, grids = self.network.skip.weight.device, []
        for first in range(0, len(origins), ROWS_AT_ONCE):
            batch = self.windows.read(series, origins[first : first + ROWS_AT_ONCE])
            found = self.network(*(torch.from_numpy(x).to(device) for x in batch[:2]))
            grid = np.sort(found.cpu().numpy().transpose(0, 2, 1)[:, :horizon])
            grids.append(batch.centre[..., None] + batch.spread[..., None] * grid)
        grid = np.concatenate(grids)
        middle = grid[..., len(QUANTILES) // 2]
        mean = middle + (grid - middle[..., None]) @ SHARES
        return from_grid(mean, grid, QUANTILES, levels, extrapolate=True)


def train_pooled(
    options: Neural, panel: Sequence[Series], context: FitContext, effort: float = 1.0
) -> Forecaster:
    """`effort` is the share of the usual steps to take."""
    device = device_of(options.device)
    panel = [up_to_last_value(series, context.horizon) for series in panel]
    windows = Windows.of(panel, context.horizon, options.chunk_size)
    examples = [torch.from_numpy(x).to(device) for x in _examples(windows, panel, context.seed)]
    torch.manual_seed(context.seed)
    network = _Network(options, examples[0], examples[1], windows.patch).to(device)
    curve = _train(options, network, examples, effort)
    name = f"pooled {name_of(options)}chunk {windows.length})"
    return GapsBridged(_Pooled(network.eval(), windows, FitSummary(name, loss=curve)))
