"""Several models' forecasts, combined."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted, Row, forecast_together
from armabench.core.derived import Blend, Stacked
from armabench.core.errors import ArmabenchError, LookAheadError, SkipTask, describe
from armabench.core.forecast import Forecast
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.evaluation.asking import ask, require_finite
from armabench.models.compose.wrapper import Wrapper


@dataclass(frozen=True)
class Member(Wrapper):
    """A forecaster with its name and weight in a combination."""

    name: str
    weight: float = 1.0

    @property
    def description(self) -> str:
        return f"member {self.name}" + (f", of weight {self.weight:g}" if self.weight != 1 else "")

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.inner.fit(history, context)


def blend(parts: Sequence[Forecast], weights: Array, combine: str = "mean") -> Forecast:
    """Combine the means. The quantiles lie as far from that as the parts' do on average."""
    means = np.array([part.mean for part in parts])
    mean = np.median(means, axis=0) if combine == "median" else np.average(means, 0, weights)
    return Forecast.of(Blend(mean, [part.distribution for part in parts], weights))


class FittedMember(NamedTuple):
    fitted: Fitted
    name: str
    weight: float


@dataclass(frozen=True)
class Combined(Forecaster):
    """Several forecasters side by side, whose forecasts are combined."""

    members: Sequence[Member]
    combine: str = "mean"
    # Whether a member that fails is dropped with a note. Else its failure is the combination's.
    forgiving: bool = False
    notes: Sequence[str] = ()

    @property
    def description(self) -> str:
        return f"the {self.combine} of"

    @property
    def children(self) -> Sequence[Forecaster]:
        return self.members

    def excuse(self, member: str, error: Exception) -> str:
        """Return the note for a member that is dropped, or raise its failure as ours."""
        if isinstance(error, LookAheadError):
            raise error
        if not self.forgiving:
            kind = SkipTask if isinstance(error, SkipTask) else ArmabenchError
            raise kind(f"its member {member}: {describe(error)}") from error
        return f"{member} was dropped: {describe(error)}"

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        members, notes = [], list(self.notes)
        for member in self.members:
            try:
                members.append(member.fit_panel(panel, context))
            except Exception as error:
                notes.append(self.excuse(member.name, error))
        return dataclasses.replace(self, members=members, notes=notes)

    def fit(self, history: Series, context: FitContext) -> "Combination":
        members, notes = [], list(self.notes)
        for member in self.members:
            try:
                fitted = member.fit(history, context)
                if self.forgiving and context.step:  # else it would fail at each origin in turn
                    ask(fitted, history, len(history), context.horizon)
                members.append(FittedMember(fitted, member.name, member.weight))
            except Exception as error:
                notes.append(self.excuse(member.name, error))
        if not members:
            raise SkipTask("; ".join(notes))
        return Combination(self, members, notes)


@dataclass(frozen=True)
class Combination(Fitted):
    """The fitted members of a `Combined`."""

    rule: Combined
    members: Sequence[FittedMember]
    notes: Sequence[str]  # on the members that were dropped in fitting
    # The note on each member that has failed to forecast, by its place. This changes no forecast.
    failures: dict[int, str] = dataclasses.field(default_factory=dict)

    @property
    def children(self) -> Sequence[Fitted]:
        return [member.fitted for member in self.members]

    @property
    def used(self) -> list[FittedMember]:
        return [member for place, member in enumerate(self.members) if place not in self.failures]

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        parts = {}
        for place, member in enumerate(self.members):
            try:
                parts[place] = require_finite(member.fitted.forecast(series, origins, horizon))
            except Exception as error:
                self.failures[place] = self.rule.excuse(member.name, error)
                if len(origins) > 1:  # later data must not decide who forecasts earlier
                    halves = (
                        ask(self, series, half, horizon) for half in np.array_split(origins, 2)
                    )
                    return Forecast.of(Stacked.of([half.distribution for half in halves]))
        if not parts:
            raise SkipTask("; ".join([*self.notes, *self.failures.values()]))
        return self._blend(parts)

    def _blend(self, parts: dict[int, Forecast]) -> Forecast:
        weights = np.array([self.members[place].weight for place in parts])
        return blend(list(parts.values()), weights, self.rule.combine)

    @classmethod
    def forecast_batch(
        cls, fits: Sequence[Self], histories: Sequence[Series], horizon: int
    ) -> list[Forecast]:
        members = [member for fit in fits for member in fit.children]
        seen = [series for fit, series in zip(fits, histories, strict=True) for _ in fit.members]
        found = map(require_finite, forecast_together(members, seen, horizon))
        return [
            fit._blend({place: next(found) for place in range(len(fit.members))}) for fit in fits
        ]

    def rows(self) -> list[Row]:
        """List the members that were used, each with its own members if it has any."""
        rows, total = list[Row](), sum(member.weight for member in self.used)
        for fitted, name, weight in self.used:
            row = {"member": name, "fitted": fitted.summarise().name, "weight": weight / total}
            inner = combinations_in(fitted)
            rows.append(row | {"members": inner[0].rows()} if inner else row)
        return rows

    def summarise(self) -> FitSummary:
        summaries = [member.fitted.summarise() for member in self.used]
        # Members that the user did not choose say no more than that they were dropped.
        speaking = combinations_in(self) if self.rule.forgiving else [self]
        notes = [note for node in speaking for note in (*node.notes, *node.failures.values())]
        notes += [] if self.rule.forgiving else [note for s in summaries for note in s.notes]
        warm_ups = [summary.warm_up for summary in summaries]
        return FitSummary(
            f"{self.rule.combine} of {', '.join(member.name for member in self.used)}",
            notes=list(dict.fromkeys(notes)),
            warm_up=None if None in warm_ups else max(filter(None, warm_ups), default=0),
            tables=lambda: {"members": self.rows()},
            checked=all(summary.checked for summary in summaries),
        )


def combinations_in(fitted: Fitted) -> list[Combination]:
    return [node for node in fitted.walk() if isinstance(node, Combination)]
