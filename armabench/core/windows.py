"""The values just before each origin."""

import numpy as np

from armabench.core.series import Array, Positions


def windows_before(values: Array, origins: Positions, width: int) -> Array:
    return values.take(origins[:, None] + np.arange(-width, 0))
