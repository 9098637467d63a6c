"""One call of every kernel, with the argument types that real calls have."""

import numpy as np

from armabench.kernels.features.rows import COLUMNS, write_rows


def call_every_kernel() -> None:
    rows, by_step = np.empty((1, 1, COLUMNS), np.float32), np.empty((2, 1, 1))
    origins, steps = np.array([3], np.int64), np.ones((1, 1), np.int64)
    write_rows(np.arange(3.0), np.ones(3), 3, origins, steps, rows, *by_step)
