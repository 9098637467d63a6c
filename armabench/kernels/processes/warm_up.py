"""One call of every kernel, with the argument types that real calls have."""

import numpy as np

from armabench.kernels.processes import long_memory, recursions, structural


def call_every_kernel() -> None:
    recursions.iterate(np.zeros((2, 1)), np.zeros((1, 1)), np.zeros((2, 2)), np.zeros(3), 1)
    recursions.garch_shocks(np.zeros((1, 1)), np.ones((1, 2)), 0.1, 0.1, True)
    recursions.regime_beliefs(np.ones((1, 1)), np.ones((1, 1)), np.ones((2, 1)))
    recursions.regime_path(np.zeros(1), np.ones((1, 1)), np.zeros(1, np.int64))
    recursions.switching_path(np.zeros(1), np.zeros(1))
    recursions.vector_path(np.zeros((1, 2)), np.zeros((2, 2)))
    long_memory.colour_by_covariance(np.zeros(1), np.ones(2))
    long_memory.predict_by_covariance(np.zeros(1), np.eye(1, 3)[0], np.ones(1, np.int64), 1)
    structural.predict_structural(np.zeros(1), np.ones(3), 1.0, 1, np.ones(1, np.int64), 1)
