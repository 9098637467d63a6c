"""The families of series that `simnet` learns from. Each draws n values on a calendar."""

from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from armabench.core.series import Array
from armabench.data.processes.arfima import Arfima
from armabench.data.processes.arima import Arima, SeasonalArima
from armabench.data.processes.linear import Random
from armabench.data.processes.noise import Noisy
from armabench.data.processes.nonlinear import ArGarch, NonlinearAr, Setar
from armabench.data.processes.switching import MarkovSwitching
from armabench.training.calendars import Calendar
from armabench.training.dice import Dice
from armabench.training.seasons import long_cycle, shape
from armabench.training.signals import shocks, signal

Family = Callable[[Dice, Calendar, int], Array]


def _relative(dice: Dice, calendar: Calendar, n: int, low: float, high: float) -> Array:
    """Draw a signal that changes by between `low` and `high` within a cycle or so.

    Only its first values set that size, since a later one would give the future away.
    """
    x = signal(dice, calendar, n)
    start = x[: max(2 * round(calendar.period), 8)]
    return np.asarray((x - start.mean()) * dice.size(low, high) / (start.std() + 0.3))


def _with_offset(dice: Dice, x: Array) -> Array:
    """Leave a series around zero, or lift it by anything from a little to very much."""
    if dice.chance(0.4):
        return x
    return np.asarray(x + (x[:30].std() + 0.1) * dice.size(2, 60 if dice.chance(0.9) else 1e5))


def additive(dice: Dice, calendar: Calendar, n: int) -> Array:
    return _with_offset(dice, signal(dice, calendar, n))


def _positive(dice: Dice, calendar: Calendar, x: Array) -> Array:
    """Bend relative changes into values around 1, which may grow by factors or by amounts."""
    power = dice.pick([(0.6 if calendar.is_slow else 3, 0.01), (3, dice.uniform(0.15, 1.2))])
    x = 9 * np.tanh(x / 9)
    return np.where(x > 0, (1 + power * np.abs(x)) ** (1 / power), np.exp(x))


def multiplicative(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw a positive series, perhaps above a base load."""
    x = _relative(dice, calendar, n, 0.03, 0.5 if calendar.is_slow else 0.9)
    return _positive(dice, calendar, x) + dice.size(0.1, 3) * dice.chance(0.15)


def counts(dice: Dice, calendar: Calendar, n: int) -> Array:
    rate = dice.size(0.5, 300) * _positive(dice, calendar, _relative(dice, calendar, n, 0.05, 1))
    return _counted(dice, rate)


def _counted(dice: Dice, rate: Array) -> Array:
    if dice.chance(0.6):
        steadiness = dice.size(0.3, 20) * max(rate[0], 1) ** 0.7
        rate = rate * dice.gamma(steadiness, 1 / steadiness, len(rate))
    return np.asarray(dice.poisson(rate.clip(0, 1e9)), float)


def intermittent(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw rare demand, in single units or in lumps, for an item that may be going out of use."""
    log_rate = _relative(dice, calendar, n, 0.02, 0.5) * dice.chance(0.35)
    log_rate += dice.size(0.05, 1) * dice.wander(n, dice.size(0.5, 10) * calendar.pace)
    if dice.chance(0.55 if calendar.is_slow else 0.35):
        age = np.arange(n) / n - dice.uniform(0, 0.7)
        log_rate -= dice.size(0.5, 5) * age.clip(0)
    log_rate -= 9 * (np.arange(n) < dice.integers(n) * dice.chance(0.25))  # not yet on sale
    orders = _counted(dice, dice.size(min(3 / n, 0.08), 2.5) * np.exp(log_rate.clip(-9, 4)))
    if dice.chance(0.5):
        return orders
    sizes = dice.size(1, 50) * np.exp(dice.size(0.1, 1) * dice.standard_normal(n))
    return np.asarray(np.ceil(orders * sizes))


def censored(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw what is often exactly nothing, as sunshine and a campsite's guests are."""
    x = signal(dice, calendar, n)
    start = x[: max(2 * round(calendar.period), 8)]
    values = np.maximum(x - np.quantile(start, dice.uniform(0, 0.6)), 0)
    return np.asarray(values * np.exp(dice.size(0.01, 0.3) * dice.standard_normal(n)))


def bounded(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw a share, or a machine's load, which stays for long at either end of its range."""
    x = _relative(dice, calendar, n, 0.3, 3) + dice.normal()
    share = x.clip(-1, 1) if dice.chance(0.4) else np.tanh(x)
    noise = dice.size(0.003, 0.1) * dice.chance(0.7) * shocks(dice, calendar, n)
    return np.asarray(share + noise + 1 + dice.size(0.3, 10) * dice.chance(0.7))


def cyclic(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw a long cycle that follows no calendar, as predators and business do."""
    length = dice.size(6, max(min(n / 4, 250), 10))
    x = long_cycle(dice, n, length) + dice.size(0.03, 0.4) * signal(dice, calendar, n) / (
        1 + n / calendar.pace / 15
    )
    noise = dice.size(0.02, 0.4) * dice.wander(n, dice.size(0.3, 5), shocks(dice, calendar, n))
    if dice.chance(0.4):
        return _with_offset(dice, x + noise)
    return np.asarray(np.logaddexp(0, 2 * x + dice.uniform(-1, 3)) * np.exp(noise))


def speculative(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw a price: a random walk whose volatility comes in waves."""
    returns = dice.size(0.003, 0.05) * (shocks(dice, calendar, n) + dice.normal(0.03, 0.04))
    return np.asarray(np.exp(returns.cumsum().clip(-20, 20)))


def regular(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw a line, a curve, a season or a price list, exactly or with a little white noise."""
    t, x = np.arange(n) / n, np.zeros(n)
    if dice.chance(0.6):
        curve = np.exp(dice.size(0.3, 5) * t)
        s_curve = np.tanh((t - dice.random()) * dice.size(2, 15))
        x += dice.size(0.3, 30) * dice.pick([(5, t * dice.sign(0.7)), (1, curve), (1, s_curve)])
    if dice.chance(0.6 if calendar.periods else 0.2):
        period = round(calendar.period) if calendar.periods else dice.integers(2, 13)
        x += np.resize(shape(dice, int(period)), n)
    if dice.chance(0.25) or not x.any():
        x += (dice.events(n, dice.size(0.01, 0.2)) * dice.normal(0.5, 1, n)).cumsum()
    x += dice.size(0.003, 0.5) * dice.chance(0.6) * dice.standard_normal(n)
    return _with_offset(dice, x)


def _process(dice: Dice, calendar: Calendar, n: int) -> Noisy:
    def terms(most: int, sign: int = 1) -> list[float]:
        order = int(dice.integers(most + 1))
        return list(sign * Random(random=order).draw(dice)) if order else []

    kind, period = dice.random(), round(calendar.period)
    if 1 < period <= 52 and n > 3 * period and kind < 0.6:
        differences = int(dice.chance(0.6))
        return SeasonalArima.model_construct(
            T=n, phi=terms(2), theta=terms(1, -1), d=int(dice.chance(0.5)), period=period,
            D=differences, seasonal_phi=[] if differences else [dice.uniform(-0.4, 0.95)],
            seasonal_theta=[dice.uniform(-0.95, 0.2)] if differences else terms(1),
        )  # fmt: skip
    if kind < 0.86:
        ar, ma = terms(3 if dice.chance(0.9) else 8), terms(2, -1)
        return Arima.model_construct(T=n, phi=ar, theta=ma, d=int(dice.chance(0.2)))
    phi, other, low, high = (float(x) for x in dice.uniform(-0.8, 0.9, 4))
    alpha = dice.uniform(0.03, 0.3)
    return dice.pick([
        (1, Setar.model_construct(T=n, phi_low=[phi], phi_high=[other], intercept_low=2 * low,
                                  intercept_high=2 * high, delay=int(dice.integers(1, 3)))),
        (1, NonlinearAr.model_construct(T=n, phi=[phi], amplitude=3 * low, frequency=1.2 + high)),
        (1, ArGarch.model_construct(T=n, phi=[phi], alpha=alpha, beta=0.97 - alpha)),
        (1, MarkovSwitching.model_construct(T=n, phi=[phi], intercepts=[3 * low, 3 * high],
                                            scales=[1, 1 + other], stay=[1 - alpha / 2])),
        (n < 1000, Arfima.model_construct(T=n, d=dice.uniform(-0.2, 0.48), phi=terms(1))),
    ])  # fmt: skip


def textbook(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw one of the product's own processes, with random coefficients."""
    x = _process(dice, calendar, n).simulate(dice)
    return x if dice.chance(0.6) else _with_offset(dice, x)


def smoothed(dice: Dice, calendar: Calendar, n: int) -> Array:
    """Draw what exponential smoothing assumes: one shock moves the level, slope and season."""
    noise, period = shocks(dice, calendar, n), round(calendar.period)
    alpha = dice.uniform(0.05, 1)
    slope = lfilter([0, alpha * dice.size(0.01, 0.6)], [1, -dice.uniform(0.75, 1)], noise)
    drift = dice.normal(0.5, 0.6) * dice.size(0.3, 2) / calendar.pace**0.7
    x = np.cumsum(alpha * noise + slope * dice.chance(0.6) + drift) + (1 - alpha) * noise
    if period > 1 and dice.chance(0.8):
        by_cycle = np.append(np.zeros(period), noise)[: n + -n % period].reshape(-1, period)
        moved = dice.uniform(0, 0.5) * (1 - alpha) * by_cycle.cumsum(axis=0)
        x += (moved + dice.size(0.5, 10) * shape(dice, period)).ravel()[:n]
    return _positive(dice, calendar, dice.size(0.01, 0.15) * x)


def family_shares(calendar: Calendar) -> list[tuple[float, Family]]:
    """Return each family after its share of the series on a calendar."""
    undated = not calendar.periods and calendar.pace > 1
    return [
        (18, additive),
        (38, multiplicative),
        (6, counts),
        (3 if calendar.pace == 1 else 10 if calendar.pace < 100 else 4, intermittent),
        (4, censored),
        (1.5 if calendar.is_slow else 5, bounded),
        (14 if calendar.lengths[1] > 2000 and calendar.is_slow else 1.5, cyclic),
        (4, speculative),
        (3, regular),
        (90 if undated else 6 if calendar.is_slow else 2, textbook),
        (12 if calendar.is_slow else 1, smoothed),
    ]
