"""Levenberg-Marquardt, for any likelihood that is a sum of squares once its variance is out."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import helper, hot
from armabench.kernels.linalg import add_scaled, cholesky_solve, copy, dot

FREE_LIMIT = 7.0  # tanh(7) is within 2e-6 of its bound
DIFFERENCE_STEP = 1e-6
FIRST_DAMPING = 0.03  # bolder first steps make the maximum that is reached a matter of luck

Problem = TypeVar("Problem")


@hot
def deviance(mean_square: float, used: int) -> float:
    return used * (math.log(2.0 * math.pi * max(mean_square, 1e-300)) + 1.0)


def least_squares(
    evaluate: Callable[[Problem, Positions, Array, Array], tuple[float, int]],
    near_bound: float = math.inf,
) -> Callable[[Problem, Positions, Array, int, float, int, Array], tuple[float, float, bool]]:
    """Compile the optimiser for one family of models.

    `evaluate(problem, order, free, errors)` fills `errors`. It returns the factor that makes
    them the least-squares residuals, and how many of them count. A parameter that is past
    `near_bound` and still heading out is cut short by itself, and does not hold the others back.
    """

    @helper
    def maximise(
        problem: Problem,
        order: Positions,
        free: Array,
        bounded: int,
        tolerance: float,
        iterations: int,
        rows: Array,
    ) -> tuple[float, float, bool]:
        """Improve `free` in place. Returns -2 log L, the sum of squares, and if it converged.

        The first `bounded` parameters are squashed into bounds by `evaluate`, so they move
        warily. Stops when a step gains less than `tolerance`. `rows` is scratch memory,
        (len(free) + 2, values).
        """
        k = len(free)
        errors, tried = rows[k], rows[k + 1]
        small = np.zeros((2 * k + 3, k))
        normal, damped = small[:k], small[k : 2 * k]
        gradient, step, trial = small[2 * k], small[2 * k + 1], small[2 * k + 2]
        factor, used = evaluate(problem, order, free, errors)
        cost = factor**2 * dot(errors, errors)
        if not 0.0 <= cost < math.inf:
            return math.inf, math.inf, False
        damping, converged = FIRST_DAMPING, k == 0
        for _ in range(iterations):
            if converged:
                break
            for i in range(k):
                copy(free, trial)
                trial[i] += DIFFERENCE_STEP
                column = rows[i]
                moved = evaluate(problem, order, trial, column)[0] / DIFFERENCE_STEP
                if math.isnan(moved):
                    return deviance(cost / used, used), cost / factor**2, False
                for t in range(len(column)):
                    column[t] = moved * column[t] - factor / DIFFERENCE_STEP * errors[t]
                gradient[i] = -factor * dot(column, errors)
                for j in range(i + 1):
                    normal[i, j] = dot(column, rows[j])
            converged = True  # unless a step is found that gains enough
            for _ in range(12):
                for i in range(k):
                    copy(normal[i, : i + 1], damped[i])
                    damped[i, i] += damping * (normal[i, i] + 1e-3 * cost)
                copy(gradient, step)
                if not cholesky_solve(damped, step):
                    damping *= 10.0
                    continue
                longest = 1.0
                for i in range(bounded):
                    if abs(free[i]) > near_bound and free[i] * step[i] > 0.0:
                        step[i] = min(max(step[i], -1.0), 1.0)
                    longest = max(longest, abs(step[i]))
                copy(free, trial)
                add_scaled(step, 1.0 / longest, trial)
                for i in range(bounded):
                    trial[i] = min(max(trial[i], -FREE_LIMIT), FREE_LIMIT)
                promised = dot(gradient, step) / longest
                new_factor, new_used = evaluate(problem, order, trial, tried)
                new_cost = new_factor**2 * dot(tried, tried)
                if new_cost < cost and new_used == used:
                    converged = used * (cost - new_cost) < tolerance * cost
                    damping = damping * 4.0 if cost - new_cost < 0.4 * promised else damping / 5.0
                    copy(trial, free)
                    errors, tried, factor, cost = tried, errors, new_factor, new_cost
                    break
                if used * promised < 0.1 * tolerance * cost:
                    break
                damping = max(damping * 8.0, 1e-3)
        return deviance(cost / used, used), cost / factor**2, converged

    return maximise
