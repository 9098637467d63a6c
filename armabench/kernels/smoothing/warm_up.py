"""One call of every kernel, with the argument types that real calls have."""

import numpy as np

from armabench.kernels.smoothing.fitting import Form, Sample


def call_every_kernel() -> None:
    y = np.random.default_rng(0).standard_normal(20)
    Sample(y, y).fit(Form()).forecast(y, np.array([len(y)]), 1)
