"""The training loop of both recipes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from armabench.core.contract import Array
from armabench.core.windows import windows_before
from armabench.models.neural.network import Network, scarcity
from armabench.models.neural.optimisers import Adam, Soap
from armabench.models.neural.options import Recurrent

TUNED_STEPS, TEXTBOOK_STEPS, FEWEST_STEPS = 400, 1000, 100
TUNED_RATE, TEXTBOOK_RATE, HEAD_RATE_FACTOR = 0.105, 0.001, 0.17
WARM_UP_SHARE = 0.085
TARGETS_PER_WINDOW = 21  # a longer window gives many errors for little more than the cost of one
CHECKS = 16
# Later weights are less noisy than the validation loss is, so they win anything this close.
NEAR_TIE = 1.005


@dataclass(frozen=True)
class Recipe:
    steps: int
    targets: int
    rate: Callable[[float], float]  # of the share of steps done
    optimisers: list[Adam] | list[Soap]
    summed_loss: bool
    restores_best: bool


def _recipe(options: Recurrent, network: Network, points: int, chunk: int) -> Recipe:
    if options.recipe == "textbook":
        adam = Adam([p for layer in network.matrices() for p in layer])
        constant = options.learning_rate or TEXTBOOK_RATE
        steps = options.max_steps or TEXTBOOK_STEPS
        return Recipe(steps, 1, lambda _: constant, [adam], summed_loss=True, restores_best=False)

    width = max(options.hidden_units / 10, 1.0)
    scarce = scarcity(points)
    peak = options.learning_rate or TUNED_RATE * 0.5**scarce / (width * options.layers) ** 0.5

    def rate(done: float) -> float:
        return peak * min(done / WARM_UP_SHARE, ((1 - done) / (1 - WARM_UP_SHARE)) ** 2)

    *layers, head = network.matrices()
    optimisers = [*map(Soap, layers), Soap(head, HEAD_RATE_FACTOR * 2.3**scarce / width**0.5)]
    steps = options.max_steps or min(max(points // 4, FEWEST_STEPS), TUNED_STEPS)
    targets = min(TARGETS_PER_WINDOW, max((points - chunk) // 20, 1))
    return Recipe(steps, targets, rate, optimisers, summed_loss=False, restores_best=True)


def train(
    network: Network, options: Recurrent, z: Array, held_out: int, chunk: int
) -> list[dict[str, float]]:
    """Train on all but the last `held_out` of the standardised `z`. Returns the loss curve."""
    points = len(z) - held_out
    recipe = _recipe(options, network, points, chunk)
    parameters = [p for optimiser in recipe.optimisers for p in optimiser.parameters]
    device = parameters[0].device
    training = torch.tensor(z[:points], dtype=torch.float32, device=device)
    windows = training.unfold(0, chunk + recipe.targets, 1)
    validation = windows_before(z, np.arange(points, len(z)), chunk)

    def validate() -> float:
        return float(np.mean((network.eval().next_value(validation) - z[points:]) ** 2))

    lowest, best = validate(), [p.detach().clone() for p in parameters]
    curve, done = [], 0
    for until in np.unique(np.linspace(0, recipe.steps, CHECKS + 1).round().astype(int))[1:]:
        network.train()
        total = torch.zeros((), device=device)
        for step in range(done, until):
            batch = windows[torch.randint(len(windows), (options.batch_size,)).to(device)].T
            loss = torch.nn.functional.mse_loss(network(batch[:-1], recipe.targets), batch[chunk:])
            objective = loss * options.batch_size if recipe.summed_loss else loss
            gradients = iter(torch.autograd.grad(objective, parameters))
            rate = recipe.rate((step + 0.5) / recipe.steps)
            with torch.no_grad():
                total += loss
                for optimiser in recipe.optimisers:
                    optimiser.step([next(gradients) for _ in optimiser.parameters], rate)
        score = validate()
        if not np.isfinite(score):
            raise FloatingPointError("training diverged; lower learning_rate")
        curve.append(
            {"step": int(until), "train": float(total) / (until - done), "validation": score}
        )
        if score <= lowest * NEAR_TIE or not recipe.restores_best:
            best = [p.detach().clone() for p in parameters]
        lowest, done = min(lowest, score), until
    with torch.no_grad():
        for parameter, kept in zip(parameters, best, strict=True):
            parameter.copy_(kept)
    return curve
