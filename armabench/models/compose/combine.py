"""Several models' forecasts, combined."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted, Forecast, Levels, summary_of
from armabench.core.errors import LookAheadError, SkipTask, describe
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.evaluation.asking import from_origins, from_past
from armabench.models.compose.wrapper import Wrapper, fitted_from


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


def _ends(forecast: Forecast) -> Array:
    """The median and each level's ends, less the point forecast."""
    ends = (side[level] for level in forecast.lower for side in (forecast.lower, forecast.upper))
    return np.array([forecast.middle, *ends]) - forecast.mean


def blend(parts: Sequence[Forecast], weights: Array, combine: str = "mean") -> Forecast:
    """The points are combined; the intervals are the mean of the members' that have any."""
    means, ends = np.array([part.mean for part in parts]), np.array([*map(_ends, parts)])
    mean = np.median(means, axis=0) if combine == "median" else np.average(means, 0, weights)
    given = weights[:, None, None, None] * (~np.isnan(ends))
    with np.errstate(invalid="ignore"):
        offsets = (given * np.nan_to_num(ends)).sum(axis=0) / given.sum(axis=0)
    return Forecast.from_quantiles(mean, mean + offsets, list(parts[0].lower))


@dataclass(frozen=True)
class Combined(Forecaster):
    members: Sequence[Member]
    combine: str = "mean"
    # Whether a member that fails is dropped with a note. Else its failure is the ensemble's.
    forgiving: bool = False
    notes: Sequence[str] = ()

    @property
    def description(self) -> str:
        return f"the {self.combine} of"

    @property
    def children(self) -> Sequence[Forecaster]:
        return self.members

    def _dropped(self, member: Member, error: Exception) -> str:
        if not self.forgiving or isinstance(error, LookAheadError):
            if isinstance(error, SkipTask):
                raise SkipTask(f"its member {member.name}: {error}") from error
            raise error
        return f"{member.name} was dropped: {describe(error)}"

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        members, notes = [], list(self.notes)
        for member in self.members:
            try:
                members.append(member.fit_panel(panel, context))
            except Exception as error:
                notes.append(self._dropped(member, error))
        return dataclasses.replace(self, members=members, notes=notes)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        kept: list[tuple[Member, Fitted]] = []
        notes = list(self.notes)
        for member in self.members:
            try:
                own = history if self.forgiving else history.between(0, len(history))
                fitted = member.fit(own, context)
                if self.forgiving and context.step:  # one that cannot forecast has failed too
                    from_past(fitted, history, len(history), context.horizon, ())
                kept.append((member, fitted))
            except Exception as error:
                notes.append(self._dropped(member, error))
        if not kept:
            raise SkipTask("; ".join(notes))
        fits, weights = [fitted for _, fitted in kept], np.array([m.weight for m, _ in kept])

        def forecasts(series: Series, origins: Positions, horizon: int, levels: Levels) -> Forecast:
            parts = {}
            for index, (member, fitted) in enumerate(kept):
                try:
                    parts[index] = from_origins(fitted, series, origins, horizon, levels)
                except Exception as error:
                    if len(origins) > 1:  # later data must not decide who forecasts earlier
                        raise
                    summary.notes.append(self._dropped(member, error))  # type: ignore[attr-defined]
            if not parts:
                raise SkipTask("; ".join(summary.notes))
            return blend(list(parts.values()), weights[list(parts)], self.combine)

        summaries = list(map(summary_of, fits))
        own_notes = (note for summary in summaries for note in summary.notes)
        notes += [note for note in own_notes if not self.forgiving or "was dropped" in note]
        points = {summary.point for summary in summaries}
        warm_ups = [summary.warm_up for summary in summaries]
        names = ", ".join(member.name for member, _ in kept)
        rows = [
            {"member": member.name, "fitted": summary.name, "weight": member.weight / weights.sum()}
            | (
                {"members": summary.tables().get("members")}
                if summary.name.startswith("mean of")
                else {}
            )
            for (member, _), summary in zip(kept, summaries, strict=True)
        ]
        summary = FitSummary(
            f"{self.combine} of {names}",
            notes=list(dict.fromkeys(notes)),
            warm_up=None if None in warm_ups else max(filter(None, warm_ups), default=0),
            tables=lambda: {"members": rows},
            point=points.pop() if len(points) == 1 else "blend",
        )
        return fitted_from(forecasts, summary, *fits)
