"""The tuned recipe's constants, by the number of training points.

They came from a Bayesian search at each of these sizes; docs/methods.md says on what.
"""

from typing import NamedTuple

import numpy as np


class Tuned(NamedTuple):
    steps: float
    rate: float
    decay_power: float  # of the rate's fall to zero
    input_gain: float  # keeps the state near its linear range
    delay: float  # the weight by which each unit passes its state to the next
    forget_bias: float
    gate_gain: float  # how strongly gates respond to the input
    prior: float  # the precision of a normal prior on the weights, which data outweighs as it grows
    head_prior: float  # the same for the output's weights


BY_POINTS = {
    200: Tuned(80, 0.07, 1.4, 0.14, 1.5, -2.0, 8.6, 11.0, 4.0),
    1400: Tuned(160, 0.11, 2.0, 0.39, 1.8, -1.5, 6.5, 6.0, 85.0),
    14_000: Tuned(400, 0.065, 2.0, 0.38, 1.8, -0.93, 9.5, 9.0, 50.0),
}


def tuned_for(points: int) -> Tuned:
    sizes, table = np.log(list(BY_POINTS)), np.array(list(BY_POINTS.values()))
    return Tuned(*(float(np.interp(np.log(points), sizes, column)) for column in table.T))
