"""A network that learns a family of processes from many draws, and then fits nothing more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.distributions import Scaled
from armabench.core.errors import SkipTask
from armabench.core.family import Family
from armabench.core.forecast import Forecast
from armabench.core.series import Positions, Series
from armabench.core.tails import ErrorSample
from armabench.models.neural.bodies import body_of, name_of
from armabench.models.neural.convergence import Learner, Training, train_until_converged
from armabench.models.neural.devices import device_of
from armabench.models.neural.evidence import REGRESSOR_LAGS, USUAL_CHUNK, Evidence
from armabench.models.neural.optimisers import Soap, matrices_of
from armabench.models.neural.options import Neural

EXAMPLES, MOST_CELLS = 500_000, 40_000_000  # origins to learn from, and the size of their table
STEPS, RATE, WARM_UP_SHARE, WEIGHT_DECAY = 6000, 0.006, 0.05, 0.01
HELD_OUT_SHARE, MOST_HELD_OUT, ROWS_AT_ONCE = 0.05, 10_000, 2048
SPREAD_WEIGHT = 0.1  # of the spread's loss, whose noise would otherwise drown the mean's


class _Network(nn.Module):
    """The body gives the weights of an autoregression, an offset and a spread, for each step."""

    def __init__(self, options: Neural, window: Tensor, statistics: Tensor, ahead: Tensor) -> None:
        super().__init__()
        (_, chunk, channels), (_, self.horizon, known) = window.shape, ahead.shape
        terms = self._terms(window, ahead).shape[2]
        features = channels + statistics.shape[1] + known
        self.body = body_of(options, chunk, features, self.horizon * (terms + 1))

    @staticmethod
    def _terms(window: Tensor, ahead: Tensor) -> Tensor:
        regressors = window[:, -REGRESSOR_LAGS:, 1:-1].flatten(1)
        shared = torch.cat([window[..., 0], regressors, torch.ones_like(window[:, :1, 0])], dim=1)
        return torch.cat([shared[:, None].expand(-1, ahead.shape[1], -1), ahead], dim=2)

    def forward(self, window: Tensor, statistics: Tensor, ahead: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean and the log of the spread, each as (batch, horizon)."""
        steady = torch.cat([statistics, ahead[:, 0]], dim=1)[:, None].expand(
            -1, window.shape[1], -1
        )
        found = self.body(torch.cat([window, steady], dim=2)).view(len(window), self.horizon, -1)
        return (found[..., 1:] * self._terms(window, ahead)).sum(dim=2), found[..., 0].clamp(-12, 8)


def _examples(evidence: Evidence, panel: Sequence[Series], seed: int) -> list[np.ndarray]:
    """Return what the network reads, the optimal forecasts, the outcomes, and their weights.

    The optimal forecast is a far less noisy target than the outcome, with the same expectation.
    The weights put each draw's errors in units of its optimum's, as `excess_pct` does.
    """
    rng, horizon, parts = np.random.default_rng(seed), evidence.horizon, []
    width = evidence.chunk * (2 + len(evidence.known) + len(evidence.past)) + 3 * horizon + 30
    each = max(min(EXAMPLES, MOST_CELLS // width) // len(panel), 4)
    for index, series in enumerate(panel):
        last = len(series) - horizon
        first = panel.first_origin if isinstance(panel, Family) else last
        # Shorter pasts than will be met teach the same, and show the network more of each draw.
        origins = np.arange(max(first // 2, 3), last + 1)
        origins = np.sort(rng.choice(origins, min(each, len(origins)), replace=False))
        if not len(origins):
            continue
        *inputs, centre, spread = evidence.read(series, origins)
        actual = series.values[origins[:, None] + np.arange(horizon)]
        optimal = panel.optimal(index, origins, horizon) if isinstance(panel, Family) else actual
        errors = actual - (optimal if isinstance(panel, Family) else centre)
        noise = np.nansum(errors**2, axis=0) / np.isfinite(errors).sum(axis=0)
        weights = np.nan_to_num(spread**2 / noise + 0 * optimal, posinf=0).clip(0, 1e3)
        targets = [((x - centre) / np.where(spread > 0, spread, np.nan)) for x in (optimal, actual)]
        arrays = [*inputs, np.nan_to_num(targets[0]), targets[1], weights]
        parts.append([array.astype(np.float32) for array in arrays])
    if len(parts) < 2:
        raise SkipTask("the series are too short to pretrain on; raise T")
    return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]


def _train(options: Neural, network: _Network, examples: list[Tensor], held_out: int) -> Training:
    *inputs, optimal, actual, weights = examples
    seen, actual = ~actual.isnan(), actual.nan_to_num()
    optimisers = [Soap(group) for group in matrices_of(network)]
    parameters = [p for optimiser in optimisers for p in optimiser.parameters]
    usual = STEPS * min(USUAL_CHUNK / inputs[0].shape[1], 1) / (1 + network.horizon / 50)

    def losses(rows: Tensor | slice) -> tuple[Tensor, Tensor]:
        mean, log_spread = network(*(table[rows] for table in inputs))
        # The absolute error's likelihood, which a heavy tail cannot throw as the normal one can.
        misses = (actual[rows] - mean.detach()).abs() * (-log_spread).exp() + log_spread
        return weights[rows] * (mean - optimal[rows]) ** 2, misses * seen[rows]

    def step(done: float) -> float:
        excess, spread = losses(
            torch.randint(len(actual) - held_out, (options.batch,)).to(actual.device)
        )
        loss = excess.mean() + SPREAD_WEIGHT * spread.mean()
        gradients = list(torch.autograd.grad(loss, parameters, materialize_grads=True))
        shape = min((done + 1e-3) / WARM_UP_SHARE, (1.0 - done) / (1 - WARM_UP_SHARE))
        with torch.no_grad():
            for optimiser in optimisers:
                own = [gradients.pop(0) for _ in optimiser.parameters]
                optimiser.step(own, (options.learning_rate or RATE) * shape, WEIGHT_DECAY)
        return float(excess.detach().mean())

    def validation_losses() -> Tensor:
        rows = torch.arange(len(actual) - held_out, len(actual), device=actual.device)
        return torch.cat([losses(part)[0].mean(dim=1) for part in torch.split(rows, ROWS_AT_ONCE)])

    learner = Learner(network, step, validation_losses)
    return train_until_converged(learner, options.max_steps or round(usual), "fixed")


@torch.no_grad()
def _outputs(network: _Network, inputs: Sequence[np.ndarray]) -> np.ndarray:
    """Return the means and the spreads, as (2, origins, horizon)."""
    like = next(network.parameters())
    tables = (torch.split(torch.tensor(table).to(like), ROWS_AT_ONCE) for table in inputs)
    found = torch.cat([torch.stack(network(*part)) for part in zip(*tables, strict=True)], dim=1)
    return np.array([found[0].cpu().numpy(), found[1].exp().cpu().numpy()], dtype=float)


@dataclass(frozen=True)
class _Pretrained(Fitted):
    network: _Network
    evidence: Evidence
    errors: ErrorSample  # on draws that were held out, over the spreads that they were given
    summary: FitSummary

    def parts(self) -> Mapping[str, object]:
        return {"module": self.network}

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        *inputs, centre, spread = self.evidence.read(series, origins)
        mean, size = spread * _outputs(self.network, inputs)[..., :horizon]
        return Forecast.of(Scaled(centre[:, :horizon] + mean, size, self.errors.quantile))


def pretrain(options: Neural, panel: Sequence[Series], context: FitContext) -> Fitted:
    device, evidence = (
        device_of(options.device),
        Evidence.of(panel, context.horizon, options.chunk_size),
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        arrays = _examples(evidence, panel, context.seed)
    examples = [torch.from_numpy(array).to(device) for array in arrays]
    held_out = int(np.clip(HELD_OUT_SHARE * len(arrays[0]), 1, MOST_HELD_OUT))
    torch.manual_seed(context.seed)
    network = _Network(options, *(table[:1] for table in examples[:3])).to(device)
    curve, notes = _train(options, network, examples, held_out)
    mean, size = _outputs(network.eval(), [array[-held_out:] for array in arrays[:3]])
    errors = (errors := (arrays[4][-held_out:] - mean) / size)[np.isfinite(errors)]
    name = f"{name_of(options)}chunk {evidence.chunk}), pretrained on {len(panel):,} draws"
    curve = [row | {"scale": "weighted excess"} for row in curve]
    summary = FitSummary(name, notes=notes, loss=curve, checked=True)
    return _Pretrained(network, evidence, ErrorSample.of(errors, held_out, is_ample=True), summary)
