"""Training any network in rounds until it has converged, and the verdict on how that went.

A rate that falls to zero flattens every loss curve, so a flat end proves nothing. The evidence is
instead a paired test of each point's loss, against weights from when the rate was still high. A
slow learner's gain is small, but so is the noise of that gain, so the test does not go by the rate.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from armabench.core.settings import Settings

CHECKS = 10  # of the validation loss, in each round
MOST_STEPS = 20_000  # where `max_steps` is not set
# The first round is judged against the mean of its weights over this part. The mean has shed the
# noise of the high rate, as the last weights have.
MIDWAY = (0.3, 0.5)
# Gains, in standard errors, that show further learning and overfitting.
GAIN_SINCE_MIDWAY, GAIN_OF_A_ROUND, OVERFITTING = 4.0, 2.5, -1.0
# Later weights are less noisy than the validation loss is, so they win anything this close,
# over the root of the validation points.
NEAR_TIE = 0.55

CONVERGED, OVERFIT = "converged", "began to overfit"
UNIMPROVED, IMPROVING = "never improved on its start", "was still improving"
UNTESTED = "ran its set number of steps, with no test of convergence"
# A fixed schedule is one round. A searched one, whose length is known to suit the network, may end
# after one. An open one takes at least two, since a network can rest on a plateau for a while.
Schedule = Literal["fixed", "searched", "open"]


@dataclass(frozen=True)
class Learner:
    network: nn.Module
    # Takes one step, given how many rounds are done, such as 1.25. Returns the batch's loss.
    step: Callable[[float], float]
    validation_losses: Callable[[], Tensor]  # of each held-out point
    # Of some training points. A few held-out ones can miss a large gain, which these then show.
    training_losses: Callable[[], Tensor] = lambda: torch.zeros(0)
    leaves_signal: Callable[[], bool] = lambda: False  # whether its errors can still be foreseen
    keeps_best: bool = True  # whether weights from within a round can win on validation


class Training(NamedTuple):
    curve: list[Settings]  # each row has the step that was `kept`, and the `verdict`
    notes: list[str]

    @property
    def kept_loss(self) -> float:
        """The validation loss of the weights that were kept; infinite if they are the first."""
        return next((r["validation"] for r in self.curve if r["step"] == r["kept"]), math.inf)


class _Losses(NamedTuple):
    training: Tensor
    validation: Tensor


def schedule_of(steps: int | None, *, searched: bool) -> Schedule:
    """Choose how long to train.

    `steps` is whatever sets the length of training beforehand, if anything does.
    """
    return "fixed" if steps else "searched" if searched else "open"


def _gain(before: Sequence[Tensor], after: Sequence[Tensor]) -> float:
    """Return the fall in the mean loss, in standard errors."""
    falls = torch.cat([(a - b).cpu() for a, b in zip(before, after, strict=True)]).double()
    spread = float(falls.std(correction=0))
    return float(falls.mean()) * math.sqrt(len(falls)) / spread if spread else 0.0


class _Rounds:
    def __init__(self, learner: Learner) -> None:
        self._learner, self._finished, self.done = learner, 0, 0
        self.curve: list[dict[str, float]] = []
        # With the buffers, since a batch norm's statistics belong to the weights of their step.
        self._state = [t for t in learner.network.state_dict().values() if t.is_floating_point()]
        self.kept = (0, self._copy())
        self._lowest = float(self._validate().mean())

    def _copy(self) -> list[Tensor]:
        return [tensor.clone() for tensor in self._state]

    def load(self, weights: list[Tensor]) -> None:
        torch._foreach_copy_(self._state, weights)

    @torch.no_grad()
    def _validate(self) -> Tensor:
        self._learner.network.eval()
        losses = self._learner.validation_losses()
        if not losses.isfinite().all():
            raise FloatingPointError("training diverged; lower learning_rate")
        return losses

    @torch.no_grad()
    def losses_at(self, weights: list[Tensor]) -> _Losses:
        present = self._copy()
        self.load(weights)
        validation = self._validate()
        losses = _Losses(self._learner.training_losses(), validation)
        self.load(present)
        return losses

    def run(self, steps: int) -> tuple[list[Tensor], _Losses]:
        """Train for one rise and fall of the rate. Return the midway weights and last losses."""
        learner, midway, averaged, first = self._learner, self._copy(), 0, 0
        for until in np.unique(np.linspace(0, steps, CHECKS + 1).round().astype(int))[1:].tolist():
            learner.network.train()
            total = 0.0
            for step in range(first, until):
                total += learner.step(self._finished + (share := (step + 0.5) / steps))
                if MIDWAY[0] <= share < MIDWAY[1]:
                    torch._foreach_lerp_(midway, self._state, 1 / (averaged := averaged + 1))
            validation = self._validate()
            score, self.done = float(validation.mean()), self.done + until - first
            self.curve.append(
                {"step": self.done, "train": total / (until - first), "validation": score}
            )
            if (
                score <= self._lowest * (1 + NEAR_TIE / len(validation) ** 0.5)
                or not learner.keeps_best
            ):
                self.kept = (self.done, self._copy())
            self._lowest, first = min(self._lowest, score), until
        self._finished += 1
        with torch.no_grad():
            return midway, _Losses(learner.training_losses(), validation)


def _verdict(rounds: _Rounds, before: _Losses, after: _Losses, clear_gain: float) -> str:
    if rounds.kept[0] < rounds.done:
        return OVERFIT if rounds.kept[0] else UNIMPROVED
    return IMPROVING if _gain(before, after) > clear_gain else CONVERGED


def train_until_converged(learner: Learner, steps: int, schedule: Schedule) -> Training:
    """Train a round of `steps` and then, unless the schedule is fixed, double that while it gains.

    The network is left with the weights that were kept, ready to forecast.
    """
    rounds = _Rounds(learner)
    midway, after = rounds.run(steps)
    verdict = _verdict(rounds, rounds.losses_at(midway), after, GAIN_SINCE_MIDWAY)
    if verdict == CONVERGED and schedule == "fixed":
        verdict = UNTESTED
    elif verdict == CONVERGED and (schedule == "open" or learner.leaves_signal()):
        verdict = IMPROVING  # until a whole round shows otherwise
    while verdict == IMPROVING and schedule != "fixed" and 2 * rounds.done <= MOST_STEPS:
        kept, before, after = rounds.kept, after, rounds.run(rounds.done)[1]
        worse = _gain([before.validation], [after.validation]) < OVERFITTING
        if worse and rounds.kept[0] == rounds.done:
            rounds.kept = kept
        verdict = _verdict(rounds, before, after, GAIN_OF_A_ROUND)
    rounds.load(rounds.kept[1])
    cure = "raise max_steps" if schedule == "fixed" else "raise learning_rate, or set max_steps"
    return Training(
        [row | {"kept": rounds.kept[0], "verdict": verdict} for row in rounds.curve],
        [f"training stopped while still improving; {cure}"] if verdict == IMPROVING else [],
    )
