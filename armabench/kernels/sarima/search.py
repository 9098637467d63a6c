"""The order search: stepwise (Hyndman and Khandakar 2008) or exhaustive, with exact fits."""

import math

import numpy as np

from armabench.core.series import Array, Positions
from armabench.kernels.jit import helper, hot, kernel, plain_bool, plain_int
from armabench.kernels.linalg import copy, fill
from armabench.kernels.sarima.estimation import (
    CONSTANT,
    Data,
    Sample,
    make_sample,
    maximise,
    to_coefficients,
)
from armabench.kernels.sarima.polynomials import roots_beyond

# Columns of the table of candidates, after the five of the order.
DEVIANCE, VARIANCE, CRITERION, SCORE, CONVERGED, BOUNDARY, PARAMETERS = range(5, 12)
AIC, AICC, BIC = range(3)

# A root near the unit circle usually marks an overfit that forecasts badly, so such a model
# must win by this much. Refusing it outright would lose series that truly are so.
BOUNDARY_PENALTY = 30.0
# For one given order, the maximum reached from zero is nearly always the one that R and
# statsmodels report. Another replaces it only if its log-likelihood is higher by 2.
RIVAL_PENALTY = 4.0
SEARCH_TOLERANCE, SEARCH_ITERATIONS = 1e-2, 30
FINAL_TOLERANCE, FINAL_ITERATIONS = 1e-7, 300
MOST_STEPWISE_FITS = 100

# Changes of (p, q, P, Q, constant), in the sequence they are tried.
MOVES = np.array([
    (0, 0, -1, 0, 0), (0, 0, 0, -1, 0), (0, 0, 1, 0, 0), (0, 0, 0, 1, 0),
    (0, 0, -1, -1, 0), (0, 0, -1, 1, 0), (0, 0, 1, -1, 0), (0, 0, 1, 1, 0),
    (-1, 0, 0, 0, 0), (0, -1, 0, 0, 0), (1, 0, 0, 0, 0), (0, 1, 0, 0, 0),
    (-1, -1, 0, 0, 0), (-1, 1, 0, 0, 0), (1, -1, 0, 0, 0), (1, 1, 0, 0, 0),
    (0, 0, 0, 0, -1), (0, 0, 0, 0, 1),
])  # fmt: skip


@hot
def _size(order: Positions) -> int:
    return int(order[0] + order[1] + order[2] + order[3] + order[4])


@hot
def _near_boundary(sample: Sample, order: Positions, free: Array, used: int) -> bool:
    """Tell whether a root is too near the unit circle.

    Each factor is judged in its own lag, by a margin that shrinks as evidence grows.
    """
    coefficients = sample.vectors[0]
    to_coefficients(free, order, coefficients)
    first = 0
    for block in range(4):
        spans = used / sample.period if block >= 2 else float(used)
        radius = 1.0 + min(0.01, 2.0 / spans)
        factor = coefficients[first : first + order[block]]
        if not roots_beyond(factor, 1.0 if block % 2 else -1.0, radius, sample.vectors[1]):
            return True
        first += order[block]
    return False


@hot
def _inherit(parent: Array, order: Positions, free: Array) -> None:
    """Start from a neighbour's estimates. A new term starts at zero, so the models nest."""
    fill(free, 0.0)
    source, target = PARAMETERS, 0
    for block in range(5):
        had = int(parent[block])
        copy(parent[source : source + min(had, order[block])], free[target:])
        source, target = source + had, target + order[block]


@helper
def _fit_row(
    sample: Sample,
    order: Positions,
    row: Array,
    used: int,
    regressors: int,
    kind: int,
    final: bool,
    rows: Array,
) -> None:
    """Fit one candidate from the start that its row holds."""
    free = row[PARAMETERS : PARAMETERS + _size(order)]
    tolerance = FINAL_TOLERANCE if final else SEARCH_TOLERANCE
    iterations = FINAL_ITERATIONS if final else SEARCH_ITERATIONS
    bounded = len(free) - order[CONSTANT]
    deviance, squares, converged = maximise(
        sample, order, free, bounded, tolerance, iterations, rows
    )
    k = len(free) + 1 + regressors
    penalty = k * math.log(used) if kind == BIC else 2.0 * k
    if kind == AICC:
        penalty += 2.0 * k * (k + 1) / max(used - k - 1, 0.1)
    for block in range(5):
        row[block] = order[block]
    row[DEVIANCE], row[CRITERION], row[CONVERGED] = deviance, deviance + penalty, converged
    row[VARIANCE] = squares / max(used - k + 1, 1)  # as R does, for the intervals
    row[BOUNDARY] = _near_boundary(sample, order, free, used)


@hot
def _score(table: Array, index: int, one_order: bool) -> None:
    row = table[index]
    handicap = RIVAL_PENALTY * (index > 0) if one_order else BOUNDARY_PENALTY * row[BOUNDARY]
    row[SCORE] = row[CRITERION] + handicap


@hot
def _is_new(order: Positions, table: Array) -> bool:
    for i in range(len(table)):
        same = True
        for block in range(5):
            same = same and table[i, block] == order[block]
        if same:
            return False
    return True


@hot
def _lowest(table: Array, max_p: int) -> int:
    best = 0
    for i in range(len(table)):
        if table[i, SCORE] < table[best, SCORE] and table[i, 0] <= max_p:
            best = i
    return best


@kernel
def search(
    data: Data,
    used: int,
    regressors: int,
    orders: Positions,
    starts: Array,
    bounds: Positions,
    most_terms: int,
    kind: int,
) -> tuple[Array, int]:
    """Fit `orders` from `starts`, then step from the best while that helps.

    `bounds` holds the lowest order, the highest that a step may reach, and the highest at all.
    Returns a row a candidate, with its coefficients, and the winner's row.
    """
    sample = make_sample(data, bounds[2])
    width = _size(bounds[2])
    table = np.zeros((len(orders) + MOST_STEPWISE_FITS, PARAMETERS + width))
    rows = np.empty((width + 2, len(sample.y)))
    order = np.zeros(5, np.int64)
    one_order = _size(bounds[0]) == width
    count, best, move = plain_int(0), plain_int(0), 0
    while count < len(table) and (count < len(orders) or move < len(MOVES)):
        given = count < len(orders)
        allowed = True
        for block in range(5):
            order[block] = (
                orders[count, block] if given else table[best, block] + MOVES[move, block]
            )
            allowed = allowed and bounds[0, block] <= order[block] <= bounds[1, block]
        move += 1
        if not given and not (
            allowed
            and _size(order) - order[CONSTANT] <= most_terms
            and _is_new(order, table[:count])
        ):
            continue
        if given:
            copy(starts[count, : _size(order)], table[count, PARAMETERS:])
        else:
            _inherit(table[best], order, table[count, PARAMETERS:])
        _fit_row(
            sample, order, table[count], used, regressors, kind, one_order and count == 0, rows
        )
        _score(table, count, one_order)
        if given or table[count, SCORE] < table[best, SCORE]:
            # A long AR has no neighbours to step to, so it competes only at the end.
            best, move = _lowest(table[: count + 1], bounds[1, 0]), 0
        count += 1

    # Polishing can move a root to the boundary, and so hand the lead to another candidate.
    polished, best = np.zeros(count), _lowest(table[:count], bounds[2, 0])
    while not polished[best]:
        polished[best] = 1.0
        for block in range(5):
            order[block] = table[best, block]
        _fit_row(sample, order, table[best], used, regressors, kind, plain_bool(True), rows)
        _score(table, best, one_order)
        best = _lowest(table[:count], bounds[2, 0])
    for i in range(count):
        for block in range(5):
            order[block] = table[i, block]
        to_coefficients(table[i, PARAMETERS:], order, table[i, PARAMETERS:])
    return table[:count], best
