"""The random draws that the simulator is written in."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy.signal import lfilter

from armabench.core.series import Array, Mask

Option = TypeVar("Option")


class Dice(np.random.Generator):
    """A seeded generator, with a few more kinds of draw."""

    def chance(self, p: float) -> bool:
        return self.random() < p

    def size(self, low: float, high: float) -> float:
        """Draw a positive number whose logarithm is uniform."""
        return float(low * (high / low) ** self.random())

    def sign(self, up: float = 0.5) -> int:
        return 1 if self.chance(up) else -1

    def pick(self, options: Sequence[tuple[float, Option]]) -> Option:
        """Draw one of some options, each given after its weight."""
        left = self.random() * sum(weight for weight, _ in options)
        for weight, option in options:
            if (left := left - weight) < 0:
                return option
        return options[-1][1]

    def events(self, n: int, rate: float) -> Mask:
        return self.random(n) < rate

    def wander(self, n: int, memory: float, shocks: Array | None = None) -> Array:
        """Draw a stationary AR(1) of unit variance, whose correlation is 1/e after `memory`."""
        phi = math.exp(-1 / memory)
        shocks = self.standard_normal(n) if shocks is None else shocks
        return np.asarray(
            lfilter([math.sqrt(1 - phi * phi)], [1, -phi], shocks, zi=[phi * self.normal()])[0]
        )

    def glide(self, n: int, memory: float) -> Array:
        """Draw a smooth stationary curve of about unit variance: an AR(1) of an AR(1)."""
        phi, start = math.exp(-1 / memory), int(min(3 * memory, 2000))
        return np.asarray(
            1.4 * lfilter([1 - phi], [1, -phi], self.wander(n + start, memory))[start:]
        )


def decaying(impulses: Array, memory: float) -> Array:
    """Let each impulse fade, to 1/e after `memory` steps."""
    return np.asarray(lfilter([1.0], [1, -math.exp(-1 / memory)], impulses))
