"""Which holidays get a column of their own, and which end of its step a date names.

Every model gets the column that counts the holidays. One whose effect clearly differs from the
others' gets its own beside that, by forward selection on the training part.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import listing
from armabench.core.sampling import shuffled_by_content
from armabench.core.series import HOLIDAYS, Array, Positions, Series, count_in_steps
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper, unchanged
from armabench.models.features.regressors import to_length

MOST_OWN, MOST_SERIES, MOST_DAYS = 8, 60, 4000
# Falls in -2 log L that one series must show. By chance, one of 15 holidays reaches the first in
# 4% of series.
OWN_EFFECT, OTHER_READING = 9.0, 4.0


class Choice(NamedTuple):
    side: str  # a key of `Series.holidays`
    names: tuple[str, ...]  # of the columns, the count first

    def applied(self, series: Series) -> Series:
        """Give a series the chosen columns. One that has no holidays gets zeros."""
        if (clock := series.clock) is None:
            return series
        steps = series.holidays.get(self.side) or next(iter(series.holidays.values()), {})
        none = np.zeros(0, "M8[D]")
        columns = {name: count_in_steps(steps.get(name, none), clock) for name in self.names}
        return dataclasses.replace(series, known={**series.known, **columns}, holidays={})


def _cross_products(series: Series, choice: Choice) -> tuple[Array, int]:
    """Return the cross-products of the chosen columns and the values, and how many rows they sum.

    The trend, the season, the other known columns and the errors' first autocorrelation are taken
    out. Holidays go by the day, so finer steps are averaged into days first.
    """
    assert series.times is not None
    known = {k: to_length(x, len(series)) for k, x in choice.applied(series).known.items()}
    own = [known.pop(name) for name in choice.names]
    days, starts = np.unique(series.times.astype("M8[D]"), return_index=True)
    table = np.add.reduceat([*map(np.nan_to_num, known.values()), *own, series.values], starts, 1)
    table = (table / np.diff(starts, append=len(series)))[:, -MOST_DAYS:]
    time = np.arange(table.shape[1])
    daily = len(days) < len(series) or (len(days) > 1 and np.diff(days).min().astype(int) == 1)
    short = series.period if series.period <= 13 else 1
    phase = days[-MOST_DAYS:].astype(int) % 7 if daily else time % short
    table = np.vstack([phase == np.unique(phase)[:, None], time / len(time), table])
    if len((seen := table[:, ~np.isnan(table[-1])]).T) < 3:
        return np.zeros((len(own) + 1, len(own) + 1)), 0
    table[-1] -= seen[-1, 0]  # an offset would cost digits
    seen[-1] -= seen[-1, 0]
    errors = seen[-1] - np.linalg.lstsq(seen[:-1].T, seen[-1])[0] @ seen[:-1]
    rows = table[:, 1:] - (errors[1:] @ errors[:-1]) / (errors @ errors or 1.0) * table[:, :-1]
    rest, wanted = np.split(rows[:, ~np.isnan(rows[-1])], [-len(own) - 1])
    wanted = wanted - np.linalg.lstsq(rest.T, wanted.T)[0].T @ rest
    return wanted @ wanted.T, max(wanted.shape[1] - len(rest), 0)


def _selected(panel: Sequence[Series], side: str) -> tuple[Choice, float]:
    """Select the columns that earn their place under one reading, with their gain in -2 log L."""
    every = {name: None for series in panel for steps in series.holidays.values() for name in steps}
    names = (HOLIDAYS, *(name for name in every if name != HOLIDAYS))
    found = [_cross_products(series, Choice(side, names)) for series in panel]
    products, rows = (np.array(part) for part in zip(*found, strict=True))
    # The same for one series, and as far into the tail of a chi-squared for many.
    needed = len(panel) + (OWN_EFFECT - 1) * len(panel) ** 0.5
    chosen, total = list[str](), 0.0
    while True:
        sizes, left = np.einsum("sii->si", products)[:, :-1], products[:, -1:, -1]
        usable = (sizes > 1e-6) & (left > 0)
        shares = usable * products[:, :-1, -1] ** 2 / np.where(usable, sizes * left, 1.0)
        gains = -np.maximum(rows - len(chosen) - 2, 0) @ np.log1p(-shares.clip(max=1 - 1e-9))
        column = int(gains.argmax()) if chosen else 0
        if chosen and (gains[column] < needed or len(chosen) > MOST_OWN):
            return Choice(side, tuple(chosen)), total
        total += gains[column] - needed * bool(chosen)
        chosen.append(names[column])
        swept = products[:, column] * (usable[:, column] / sizes[:, column].clip(1e-6))[:, None]
        products = products - products[:, :, column, None] * swept[:, None]


def choose(panel: Sequence[Series]) -> Choice:
    """Choose one reading and one set of columns for all of these series, which have holidays."""
    panel = [panel[i] for i in shuffled_by_content(s.values for s in panel)[:MOST_SERIES]]
    likelier, *other = (_selected(panel, side) for side in panel[0].holidays)
    return other[0][0] if other and other[0][1] > likelier[1] + OTHER_READING else likelier[0]


@dataclass(frozen=True)
class _WithColumns(Adjusted):
    choice: Choice

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return self.choice.applied(series), unchanged


@dataclass(frozen=True)
class WithHolidays(Wrapper):
    """Gives a model the holiday columns that its training part calls for."""

    shared: Choice | None = None  # a model across series needs the same columns in each

    @property
    def description(self) -> str:
        return "with the columns of any holidays"

    def _choice(self, history: Series) -> Choice | None:
        return (self.shared or choose([history])) if history.holidays else None

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        if not (dated := [series for series in panel if series.holidays]):
            return super().fit_panel(panel, context)
        shared = choose(dated)
        inner = self.inner.fit_panel(list(map(shared.applied, panel)), context)
        return dataclasses.replace(self, inner=inner, shared=shared)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if (choice := self._choice(history)) is None:
            return self.inner.fit(history, context)
        fitted, notes = self.inner.fit(choice.applied(history), context), []
        if choice.side in list(history.holidays)[1:]:
            notes.append(f"took dated_by as {choice.side}, under which the holidays fit better")
        if own := [name.partition("=")[2] for name in choice.names[1:]]:
            notes.append(f"holidays with an effect of their own: {listing(own)}")
        return _WithColumns(fitted, choice, notes=notes)
