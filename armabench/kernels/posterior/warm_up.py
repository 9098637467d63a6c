"""One call of every kernel, with the argument types that real calls have."""

import numpy as np

from armabench import kernels
from armabench.kernels.cache import ensure_compiled
from armabench.kernels.posterior.chain import DICE, run_chain
from armabench.kernels.posterior.many import predict_each, whiten_each


def call_every_kernel() -> None:
    ensure_compiled(kernels.SARIMA)  # whose kernels these call
    rows, none, states = np.eye(2, 5), np.zeros((1, 0)), np.zeros((1, 1))
    whiten_each(rows, none, none, none[0], np.zeros((1, 2, 5)))
    predict_each(rows, none, none, none[0], np.array([5]), 1)
    trend, orders = (rows, none[0], 0.0), np.zeros(4, np.int64)
    run_chain((trend,) * 3, orders, 1, none[0], 0.0, states, np.ones((1, DICE)), states)
