"""Training a network of one series on windows of it."""

from collections.abc import Callable

import torch
from scipy import special
from torch import Tensor

from armabench.models.neural.convergence import Learner, Training, train_until_converged
from armabench.models.neural.one_step import OneStep, next_values
from armabench.models.neural.options import Neural
from armabench.models.neural.recipes import Recipe, priors_to_try, recipe_of

JUDGED_POINTS = 1000  # of the training part, beside the validation points, when testing for a gain
TESTED_LAGS, FALSE_ALARM = 20, 0.002


def _depend_on_a_lag(errors: Tensor, windows: Tensor) -> bool:
    """Test whether the errors' mean is off zero in the quantile bins of any one lag."""
    if (bins := min(len(errors) // 100, 16)) < 2:
        return False
    size = len(errors) // bins
    binned = errors[windows.argsort(dim=0)][: size * bins].view(bins, size, -1)
    chi_squared = (size * binned.mean(dim=1) ** 2 / binned.var(dim=1)).sum(dim=0)
    return bool(chi_squared.max() > special.chdtri(bins, FALSE_ALARM / windows.shape[1]))


def _learner(
    network: OneStep, options: Neural, recipe: Recipe, inputs: Tensor, counts: Tensor, held_out: int
) -> Learner:
    points, chunk, device = len(inputs) - held_out, network.chunk, inputs.device
    parameters, complete = recipe.parameters, bool(counts.all())
    spans = [torch.arange(chunk + one.targets, device=device)[:, None] for one in recipe.rounds]

    def step(rounds: float) -> float:
        span, (targets, weight_decay) = spans[rounds > 1], recipe.rounds[rounds > 1]
        rows = span + torch.randint(points - len(span) + 1, (options.batch,)).to(device)
        batch = inputs[rows]
        forecasts, actual = network(batch[:-1], targets), batch[chunk:, :, 0]
        if complete:
            loss = torch.nn.functional.mse_loss(forecasts, actual)
        else:
            weights = counts[rows[chunk:]]
            loss = ((forecasts - actual).square() * weights).sum() / weights.sum().clamp(min=1)
        objective = loss if recipe.priors else loss * options.batch  # the textbook sums
        gradients = torch.autograd.grad(objective, parameters, materialize_grads=True)
        with torch.no_grad():
            noise = float(loss)
            for gradient, weight, prior in zip(gradients, parameters, recipe.priors, strict=False):
                if prior:
                    gradient.add_(weight, alpha=prior * noise)
            rate, given = recipe.rate(rounds % 1), iter(gradients)
            for optimiser in recipe.optimisers:
                optimiser.step([next(given) for _ in optimiser.parameters], rate, weight_decay)
        return noise

    trained, checked = (
        first + counts[first:last].nonzero()[:, 0]
        for first, last in ((chunk, points), (points, None))
    )
    trained = trained[-JUDGED_POINTS:]

    def errors(origins: Tensor) -> Tensor:
        return next_values(network, inputs, origins) - inputs[origins, 0]

    def leaves_signal() -> bool:
        origins = torch.cat([trained, checked])
        lags = 1 + torch.arange(min(chunk, TESTED_LAGS), device=device)
        return _depend_on_a_lag(errors(origins), inputs[origins[:, None] - lags, 0])

    return Learner(
        network,
        step,
        validation_losses=lambda: errors(checked).square(),
        training_losses=lambda: errors(trained).square(),
        leaves_signal=leaves_signal,
        keeps_best=options.recipe == "tuned",
    )


def train(
    build: Callable[[], OneStep],
    options: Neural,
    inputs: Tensor,
    counts: Tensor,
    held_out: int,
    horizon: int,
) -> tuple[OneStep, Training]:
    """Train what `build` makes on all but the last `held_out` rows of `inputs`.

    The first feature is the standardised series. `counts` is 0 where that is a gap, and else 1.
    Where several priors are tried, the lowest validation loss wins.
    """
    found = []
    for prior in priors_to_try(options):
        network = build()
        recipe = recipe_of(options, network, len(inputs) - held_out, horizon, prior)
        learner = _learner(network, options, recipe, inputs, counts, held_out)
        found.append((network, train_until_converged(learner, recipe.steps, recipe.schedule)))
    return min(found, key=lambda pair: pair[1].kept_loss)
