"""The few lines of linear algebra that kernels need. At these sizes, calling BLAS costs more."""

import math

from armabench.core.series import Array
from armabench.kernels.jit import hot, hot_sum


@hot_sum
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@hot_sum
def average(a: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i]
    return total / len(a)


@hot
def copy(source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@hot
def fill(target: Array, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@hot
def add_scaled(source: Array, factor: float, target: Array) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@hot
def cholesky_solve(matrix: Array, vector: Array) -> bool:
    """Solve in place: the lower triangle becomes its factor, and `vector` the solution.

    Returns False if the matrix is not positive definite.
    """
    size = len(vector)
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest / matrix[j, j]
                vector[i] -= matrix[i, j] * vector[j]
            elif rest > 1e-13 * matrix[i, i]:
                matrix[i, i] = math.sqrt(rest)
            else:
                return False
        vector[i] /= matrix[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            vector[i] -= matrix[k, i] * vector[k]
        vector[i] /= matrix[i, i]
    return True
