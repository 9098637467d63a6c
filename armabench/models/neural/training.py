"""The training loop of both recipes, for a network of one series."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from armabench.models.neural.constants import tuned_for
from armabench.models.neural.one_step import OneStep, next_values
from armabench.models.neural.optimisers import Adam, Soap
from armabench.models.neural.options import Neural, Recurrent

TEXTBOOK_STEPS, TEXTBOOK_RATE = 1000, 0.001
HEAD_RATE_FACTOR, WINDOWED_RATE, WINDOWED_PRIOR = 0.22, 0.02, 80.0
WARM_UP_SHARE = 0.085
TARGETS_PER_WINDOW = 21  # a longer window gives many errors for little more than the cost of one
CHECKS = 10
# Later weights are less noisy than the validation loss is, so they win anything this close,
# over the root of the validation points.
NEAR_TIE = 0.55


@dataclass(frozen=True)
class Recipe:
    steps: int
    targets: int
    rate: Callable[[float], float]  # of the share of steps done
    optimisers: list[Adam] | list[Soap]
    priors: list[float]  # for each parameter; none in the textbook

    @property
    def parameters(self) -> list[Tensor]:
        return [p for optimiser in self.optimisers for p in optimiser.parameters]


def _recipe(options: Neural, network: OneStep, points: int) -> Recipe:
    groups = network.matrices()
    if options.recipe == "textbook":
        adam = Adam([p for group in groups for p in group])
        constant = options.learning_rate or TEXTBOOK_RATE
        return Recipe(options.max_steps or TEXTBOOK_STEPS, 1, lambda _: constant, [adam], [])

    tuned = tuned_for(points)
    steps = tuned.steps
    targets = min(TARGETS_PER_WINDOW, max((points - network.chunk) // 20, 1))
    if isinstance(options, Recurrent):
        width = max(options.units / 10, 1.0)
        peak = tuned.rate / (width * options.layers) ** 0.5
        steps, targets = (
            steps / width**0.4,
            min(targets, network.chunk + 1),
        )  # wide nets learn sooner
        head = HEAD_RATE_FACTOR / width**0.5
        prior, head_prior = tuned.prior, tuned.head_prior
    else:
        peak, head, targets = WINDOWED_RATE, 1.0, min(targets, 8)
        prior = head_prior = WINDOWED_PRIOR

    def rate(done: float) -> float:
        shape = min(done / WARM_UP_SHARE, ((1 - done) / (1 - WARM_UP_SHARE)) ** tuned.decay_power)
        return (options.learning_rate or peak) * shape

    priors = [
        (head_prior if group is groups[-1] else prior) / points if p.dim() > 1 else 0.0
        for group in groups
        for p in group
    ]
    optimisers = [*map(Soap, groups[:-1]), Soap(groups[-1], head)]
    return Recipe(options.max_steps or round(steps), targets, rate, optimisers, priors)


def train(
    network: OneStep, options: Neural, inputs: Tensor, counts: Tensor, held_out: int
) -> list[dict[str, float]]:
    """Train on all but the last `held_out` rows of `inputs`. Returns the loss curve.

    The first feature is the standardised series. `counts` is 0 where that is a gap, and else 1.
    """
    points, chunk, device = len(inputs) - held_out, network.chunk, inputs.device
    recipe = _recipe(options, network, points)
    parameters, span = (
        recipe.parameters,
        torch.arange(chunk + recipe.targets, device=device)[:, None],
    )
    checked, complete = points + counts[points:].nonzero()[:, 0], bool(counts.all())

    def validate() -> float:
        errors = next_values(network.eval(), inputs, checked) - inputs[checked, 0]
        return float(errors.square().mean())

    lowest, best, kept = validate(), [p.detach().clone() for p in parameters], 0
    curve, done = [], 0
    for until in np.unique(np.linspace(0, recipe.steps, CHECKS + 1).round().astype(int))[1:]:
        network.train()
        total = torch.zeros((), device=device)
        for step in range(done, until):
            rows = span + torch.randint(points - len(span) + 1, (options.batch,)).to(device)
            batch = inputs[rows]
            forecasts, actual = network(batch[:-1], recipe.targets), batch[chunk:, :, 0]
            if complete:
                loss = torch.nn.functional.mse_loss(forecasts, actual)
            else:
                weights = counts[rows[chunk:]]
                loss = ((forecasts - actual).square() * weights).sum() / weights.sum().clamp(min=1)
            objective = loss if recipe.priors else loss * options.batch  # the textbook sums
            gradients = torch.autograd.grad(objective, parameters, materialize_grads=True)
            with torch.no_grad():
                total += loss
                noise = float(loss) if recipe.priors else 0.0
                for gradient, parameter, prior in zip(
                    gradients, parameters, recipe.priors, strict=False
                ):
                    if prior:
                        gradient.add_(parameter, alpha=prior * noise)
                rate, given = recipe.rate((step + 0.5) / recipe.steps), iter(gradients)
                for optimiser in recipe.optimisers:
                    optimiser.step([next(given) for _ in optimiser.parameters], rate)
        score = validate()
        if not np.isfinite(score):
            raise FloatingPointError("training diverged; lower learning_rate")
        curve.append(
            {"step": int(until), "train": float(total) / (until - done), "validation": score}
        )
        if score <= lowest * (1 + NEAR_TIE / len(checked) ** 0.5) or not recipe.priors:
            best, kept = [p.detach().clone() for p in parameters], until
        lowest, done = min(lowest, score), until
    with torch.no_grad():
        for parameter, value in zip(parameters, best, strict=True):
            parameter.copy_(value)
    network.eval()
    return [row | {"kept": int(kept)} for row in curve]
