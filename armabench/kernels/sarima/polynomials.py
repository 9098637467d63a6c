"""Lag polynomials, held as their coefficients from lag 1 on.

Signs follow y[t] = sum(ar[k] y[t-1-k]) + e[t] + sum(ma[k] e[t-1-k]). Where `sign` appears,
the polynomial is 1 + sign * sum(c[k] B^(k+1)): -1 for AR terms and +1 for MA terms.
"""

from armabench.core.series import Array
from armabench.kernels.jit import hot
from armabench.kernels.linalg import add_scaled, copy, fill


@hot
def multiply(plain: Array, seasonal: Array, period: int, sign: float, product: Array) -> None:
    """Multiply a polynomial in B by one in B^period. `product` may be longer than needed."""
    fill(product, 0.0)
    copy(plain, product)
    for j in range(len(seasonal)):
        lag = (j + 1) * period
        product[lag - 1] += seasonal[j]
        for i in range(len(plain)):
            product[lag + i] += sign * seasonal[j] * plain[i]


@hot
def step_up(c: Array, k: int) -> None:
    """Take one Levinson step: an AR(k) and the partial autocorrelation c[k] become an AR(k + 1)."""
    partial = c[k]
    if partial != 0.0:
        for i in range((k + 1) // 2):
            low, high = c[i], c[k - 1 - i]
            c[i], c[k - 1 - i] = low - partial * high, high - partial * low


@hot
def to_partials(c: Array) -> bool:
    """Turn AR coefficients into partial autocorrelations, in place. False if not stationary."""
    for k in range(len(c) - 1, -1, -1):
        partial = c[k]
        if not abs(partial) < 1.0:
            return False
        if partial != 0.0:
            scale = 1.0 / (1.0 - partial * partial)
            for i in range((k + 1) // 2):
                low, high = c[i], c[k - 1 - i]
                c[i], c[k - 1 - i] = (low + partial * high) * scale, (high + partial * low) * scale
    return True


@hot
def roots_beyond(c: Array, sign: float, radius: float, scratch: Array) -> bool:
    """Tell whether every root lies further than `radius` from zero."""
    power = -sign
    for k in range(len(c)):
        power *= radius
        scratch[k] = c[k] * power
    return to_partials(scratch[: len(c)])


@hot
def divide(path: Array, ar: Array) -> None:
    """Run the AR recursion over `path`, in place: divide it by the AR polynomial."""
    for t in range(len(path)):
        if path[t] != 0.0:
            add_scaled(ar, path[t], path[t + 1 : t + 1 + len(ar)])


@hot
def autocovariances(ar: Array, ma: Array, gamma: Array, scratch: Array) -> bool:
    """Fill `gamma` for unit noise variance. False if `ar` is not stationary.

    The pure AR's come from its partial autocorrelations, and are then passed through the MA.
    `scratch` is (2, at least len(gamma) + len(ma) + 1), and `gamma` is longer than `ar`.
    """
    p, q = len(ar), len(ma)
    c, pure = scratch[0, :p], scratch[1, : len(gamma) + q]
    copy(ar, c)
    if not to_partials(c):
        return False
    variance = 1.0
    for k in range(p):
        variance /= 1.0 - c[k] * c[k]
    pure[0] = variance
    for lag in range(1, len(pure)):
        if lag <= p:
            step_up(c, lag - 1)
        total = 0.0
        for k in range(min(lag, p)):
            total += c[k] * pure[lag - 1 - k]
        pure[lag] = total
    fill(gamma, 0.0)
    ma_covariance = scratch[0, : q + 1]
    ma_covariance[0] = 1.0
    copy(ma, ma_covariance[1:])
    for k in range(q):
        if ma[k] != 0.0:
            ma_covariance[0] += ma[k] * ma[k]
            add_scaled(ma[k + 1 :], ma[k], ma_covariance[1 : q - k])
    for shift in range(q + 1):
        weight = ma_covariance[shift] * (1.0 if shift else 0.5)
        if weight != 0.0:
            for lag in range(len(gamma)):
                gamma[lag] += weight * (pure[lag + shift] + pure[abs(lag - shift)])
    return True
