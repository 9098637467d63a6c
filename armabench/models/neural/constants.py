"""The tuned recipe's constants, by the number of training points.

They came from a Bayesian search at each of these sizes; docs/methods.md says on what.
"""

from typing import NamedTuple

import numpy as np


class Constants(NamedTuple):
    steps: float  # in the first round
    targets: (
        float  # in a window, at a horizon of 1; later ones see more points than a forecast does
    )
    rate: float
    head_rate: float  # of the output's weights, as a share of `rate`
    weight_decay: float
    decay_power: float  # of the rate's fall to zero
    input_gain: float  # keeps the state near its linear range
    delay: float  # the weight by which each unit passes its state to the next
    forget_bias: float
    gate_gain: float  # how strongly gates respond to the input
    prior: float  # the precision of a normal prior on the weights, which data outweighs as it grows
    head_prior: float  # the same for the output's weights


BY_POINTS = {
    200: Constants(80, 21, 0.07, 0.22, 0.04, 1.4, 0.14, 1.5, -2.0, 8.6, 11.0, 4.0),
    1400: Constants(160, 21, 0.11, 0.22, 0.04, 2.0, 0.39, 1.8, -1.5, 6.5, 6.0, 85.0),
    14_000: Constants(470, 7, 0.115, 0.18, 0.11, 2.4, 0.19, 1.7, -0.8, 10.0, 0.4, 70.0),
}


def tuned_for(points: int) -> Constants:
    sizes, table = np.log(list(BY_POINTS)), np.array(list(BY_POINTS.values()))
    return Constants(*(float(np.interp(np.log(points), sizes, column)) for column in table.T))
