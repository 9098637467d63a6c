"""The two recipes for a network of one series: its steps, rates, optimisers and priors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from armabench.models.neural.constants import tuned_for
from armabench.models.neural.convergence import Schedule, schedule_of
from armabench.models.neural.one_step import OneStep
from armabench.models.neural.optimisers import Adam, Soap
from armabench.models.neural.options import FeedForward, Neural, Recurrent

TEXTBOOK_STEPS, TEXTBOOK_RATE = 1000, 0.001
WARM_UP_SHARE = 0.085
RECURRENT_TARGETS, WINDOWED_TARGETS = 21, 8  # the most in one training window
# For weights that start as PyTorch draws them, and for every round after the first.
PLAIN_RATE, PLAIN_WEIGHT_DECAY = 0.02, 0.03
# No one prior suits every body. Under the strong one, an LSTM never reaches a long lag and
# attention collapses; under the weak one, a wide layer overfits.
STRONG_PRIOR, WEAK_PRIOR = 80.0, 5.0


class Round(NamedTuple):
    targets: int  # in each window
    weight_decay: float


@dataclass(frozen=True)
class Recipe:
    steps: int  # in the first round
    schedule: Schedule
    rounds: tuple[Round, Round]  # the first, and the later ones
    rate: Callable[[float], float]  # of the share of a round done
    optimisers: list[Adam] | list[Soap]
    priors: list[float]  # for each parameter; none in the textbook

    @property
    def parameters(self) -> list[Tensor]:
        return [p for optimiser in self.optimisers for p in optimiser.parameters]


def _was_searched(options: Neural) -> bool:
    """Tell whether the recipe's constants were chosen for this very body and start."""
    return isinstance(options, FeedForward) or (
        isinstance(options, Recurrent) and options.has_delay_line
    )


def priors_to_try(options: Neural) -> list[float]:
    settled = _was_searched(options) or options.recipe == "textbook"
    return [STRONG_PRIOR] if settled else [STRONG_PRIOR, WEAK_PRIOR]


def recipe_of(options: Neural, network: OneStep, points: int, horizon: int, prior: float) -> Recipe:
    """Return how to train a network.

    `prior` is one of `priors_to_try`. A delay line has priors of its own.
    """
    groups = network.matrices()
    if options.recipe == "textbook":
        adam, plain = Adam([p for group in groups for p in group]), Round(1, 0.0)
        constant, steps = (
            options.learning_rate or TEXTBOOK_RATE,
            options.max_steps or TEXTBOOK_STEPS,
        )
        return Recipe(steps, "fixed", (plain, plain), lambda _: constant, [adam], [])

    tuned, recurrent = tuned_for(points), isinstance(options, Recurrent)
    targets = min(RECURRENT_TARGETS, network.chunk + 1) if recurrent else WINDOWED_TARGETS
    first = later = Round(min(targets, max((points - network.chunk) // 20, 1)), PLAIN_WEIGHT_DECAY)
    length, peak, head_rate, head_prior = tuned.steps, PLAIN_RATE, 1.0, prior
    if isinstance(options, Recurrent) and options.has_delay_line:
        width = max(options.units / 10, 1.0)
        length /= width**0.4  # wide nets learn sooner
        peak, head_rate = tuned.rate / (width * options.layers) ** 0.5, tuned.head_rate / width**0.5
        prior, head_prior = tuned.prior, tuned.head_prior
        # Paths run on past the chunk, so a longer horizon needs training on longer windows.
        first = Round(min(round(tuned.targets) + horizon - 1, later.targets), tuned.weight_decay)

    def rate(done: float) -> float:
        shape = min(done / WARM_UP_SHARE, ((1 - done) / (1 - WARM_UP_SHARE)) ** tuned.decay_power)
        return (options.learning_rate or peak) * shape

    priors = [
        (head_prior if group is groups[-1] else prior) / points if p.dim() > 1 else 0.0
        for group in groups
        for p in group
    ]
    return Recipe(
        options.max_steps or round(length),
        schedule_of(
            options.max_steps, searched=_was_searched(options) and not options.learning_rate
        ),
        (first, later),
        rate,
        [*map(Soap, groups[:-1]), Soap(groups[-1], head_rate)],
        priors,
    )
