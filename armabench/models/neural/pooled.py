"""One network across all series, which gives every step and quantile at once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.distributions import Quantiles
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.gaps import observed
from armabench.core.series import Positions, Series
from armabench.models.neural.bodies import body_of, name_of
from armabench.models.neural.convergence import (
    Learner,
    Training,
    schedule_of,
    train_until_converged,
)
from armabench.models.neural.devices import device_of
from armabench.models.neural.optimisers import Adam
from armabench.models.neural.options import Neural
from armabench.models.neural.windows import Windows

QUANTILES = (0.025, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.975)
HORIZONS_BACK, MOST_CELLS = 10, 40_000_000  # where training origins lie, and their table's size
FIRST_STEPS, EPOCHS, FEWEST_WINDOWS = 1500, 60, 8
RATES, WEIGHT_DECAY, WARM_UP_SHARE = {"MLP": 0.006, "LSTM": 0.015, "GRU": 0.015}, 0.25, 0.2
HELD_OUT_SHARE, MOST_HELD_OUT, STRETCHES, ROWS_AT_ONCE = 0.02, 1000, 4, 2048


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
        """Forecast quantiles as (batch, quantiles, horizon), in spreads around the centre."""
        learnt = self.body(patches).view(len(patches), len(QUANTILES), -1)
        found: Tensor = learnt + self.skip(patches[..., : self.patch].flatten(1))[:, None]
        if self.by_target:
            found += self.by_target(ahead).transpose(1, 2)
        return found


def _examples(windows: Windows, panel: Sequence[Series], seed: int) -> list[np.ndarray]:
    """Cut patches, what is known ahead, targets, and weights that put errors on MASE's scale."""
    rng, horizon, parts = np.random.default_rng(seed), windows.horizon, []
    columns = 2 + 2 * windows.columns.count + 8 * windows.calendar
    each = max(MOST_CELLS // (columns * (windows.length + horizon) * len(panel)), 4)
    back = max(HORIZONS_BACK * horizon, 20_000 // len(panel))
    for series in panel:
        y = series.values
        origins = np.arange(max(len(y) - back, min(3, len(y) - 1), 1), len(y))
        origins = origins[~np.isnan(y[origins - 1])]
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
        weights = np.minimum(batch.spread / changes.mean(), 10) * ~np.isnan(targets)
        parts.append((batch.patches, batch.ahead, np.nan_to_num(targets).clip(-1e3, 1e3), weights))
    if sum(len(part[0]) for part in parts) < FEWEST_WINDOWS:
        raise SkipTask("the series have too few points that vary to train a pooled network on")
    return [np.concatenate(arrays, dtype=np.float32) for arrays in zip(*parts, strict=True)]


def _split(windows: int, horizon: int) -> tuple[Tensor, Tensor]:
    """Choose the rows to validate on, and those to train on.

    Neighbouring windows share most of their targets. So a few stretches are held out, with a gap
    on each side; among scattered windows, memorising would look like learning.
    """
    length = min(math.ceil(HELD_OUT_SHARE * windows), MOST_HELD_OUT) / STRETCHES
    place = torch.arange(windows) % (windows / STRETCHES) - windows / STRETCHES / 2
    held_out = (place >= 0) & (place < max(length, 1))
    gap = min(horizon - 1, length)
    return held_out.nonzero()[:, 0], ((place < -gap) | (place >= max(length, 1) + gap)).nonzero()[
        :, 0
    ]


def _train(options: Neural, network: _Network, examples: list[Tensor]) -> Training:
    patches, ahead, targets, weights = examples
    chances = torch.tensor(QUANTILES, device=patches.device)[:, None]
    checked, rows = (part.to(patches.device) for part in _split(*targets.shape))
    steps = options.max_steps or round(
        np.clip(EPOCHS * len(rows) / options.batch, 100, FIRST_STEPS)
    )
    adam = Adam([p for p in network.parameters() if p.requires_grad])
    peak = options.learning_rate or RATES.get(options.title, 0.003)

    def errors_and_gradient(found: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the errors and the pinball loss's gradient.

        Their product is that loss, and the gradient by hand halves a step's time.
        """
        errors = found.detach() - targets[rows, None]
        return errors, errors.sign().add_(1 - 2 * chances).mul_(
            weights[rows, None] / errors.numel()
        )

    def step(rounds: float) -> float:
        done = rounds % 1
        batch = rows[torch.randint(len(rows), (options.batch,)).to(rows.device)]
        found = network(patches[batch], ahead[batch])
        errors, gradient = errors_and_gradient(found, batch)
        gradients = torch.autograd.grad(found, adam.parameters, gradient, materialize_grads=True)
        with torch.no_grad():
            shape = min(done / WARM_UP_SHARE, (1.01 - done) / (1 - WARM_UP_SHARE))
            adam.step(gradients, peak * shape, WEIGHT_DECAY)
        return float(gradient.flatten() @ errors.flatten())

    def validation_losses() -> Tensor:
        """Average each run of windows that share targets, since they are one piece of evidence."""
        errors, gradient = errors_and_gradient(network(patches[checked], ahead[checked]), checked)
        losses = (errors * gradient).sum(dim=(1, 2)) * len(checked)
        return nn.functional.avg_pool1d(losses[None], targets.shape[1], ceil_mode=True)[0]

    learner = Learner(network, step, validation_losses, keeps_best=False)
    searched = options.title in RATES and not options.learning_rate
    schedule = schedule_of(options.max_steps, searched=searched)
    return train_until_converged(learner, steps, schedule)


@dataclass(frozen=True)
class _Pooled(Fitted):
    network: _Network
    windows: Windows
    summary: FitSummary

    def parts(self) -> Mapping[str, object]:
        return {"module": self.network}

    @torch.no_grad()
    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        device, grids = self.network.skip.weight.device, []
        for first in range(0, len(origins), ROWS_AT_ONCE):
            batch = self.windows.read(series, origins[first : first + ROWS_AT_ONCE])
            found = self.network(*(torch.from_numpy(x).to(device) for x in batch[:2]))
            grid = np.sort(found.cpu().numpy().transpose(0, 2, 1)[:, :horizon])
            grids.append(batch.centre[..., None] + batch.spread[..., None] * grid)
        grid = np.moveaxis(np.concatenate(grids), 2, 0)
        return Forecast.of(Quantiles.of(np.array(QUANTILES), grid, extrapolates=True))


def train_pooled(options: Neural, panel: Sequence[Series], context: FitContext) -> Fitted:
    """Train one network on a whole panel."""
    device = device_of(options.device)
    windows = Windows.of(panel, context.horizon, options.chunk_size)
    examples = [torch.from_numpy(x).to(device) for x in _examples(windows, panel, context.seed)]
    torch.manual_seed(context.seed)
    network = _Network(options, examples[0], examples[1], windows.patch).to(device)
    curve, notes = _train(options, network, examples)
    curve = [row | {"scale": "scaled pinball"} for row in curve]
    name = f"pooled {name_of(options)}chunk {windows.length})"
    return _Pooled(network.eval(), windows, FitSummary(name, notes=notes, loss=curve))
