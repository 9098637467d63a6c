"""Several models' forecasts, combined."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field

from armabench.core import limits
from armabench.core.contract import (
    FitContext,
    FitSummary,
    Fitted,
    Forecast,
    Forecaster,
    Levels,
    summary_of,
)
from armabench.core.errors import LookAheadError, SkipTask, describe
from armabench.core.series import Array, Positions, Series
from armabench.core.settings import Settings
from armabench.evaluation.asking import from_origins, from_past
from armabench.models import MODELS
from armabench.models.base import Model, RandomModel
from armabench.models.compose.assembly import assemble, libraries_of, needs_panel
from armabench.models.compose.wrapper import Wrapper, anticipate, fitted_from, learn


class Member(NamedTuple):
    name: str
    forecaster: Forecaster
    weight: float = 1.0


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
class Combined:
    members: Sequence[Member]
    combine: str = "mean"
    # Whether a member that fails is dropped with a note. Else its failure is the ensemble's.
    forgiving: bool = False
    notes: Sequence[str] = ()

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
                members.append(member._replace(forecaster=learn(member.forecaster, panel, context)))
            except Exception as error:
                notes.append(self._dropped(member, error))
        return dataclasses.replace(self, members=members, notes=notes)

    def anticipate(self, histories: Sequence[Series], horizon: int) -> None:
        for member in self.members:
            anticipate(member.forecaster, histories, horizon)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        kept: list[tuple[Member, Fitted]] = []
        notes = list(self.notes)
        for member in self.members:
            try:
                own = history if self.forgiving else history.between(0, len(history))
                fitted = member.forecaster.fit(own, context)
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


class _OfSeveral(Wrapper):
    """With one series there is nothing to learn across, and each member meets it by itself."""

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        return super().fit_panel(panel, context) if len(panel) > 1 else self

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.inner.fit(history, context)


def _as_block(member: object) -> object:
    return {"type": member} if isinstance(member, str) else member


class Ensemble(RandomModel):
    """The mean or median of other models' forecasts."""

    members: list[Annotated[Settings, BeforeValidator(_as_block)]] = Field(
        min_length=1, max_length=limits.ENSEMBLE_MEMBERS, description="types or blocks"
    )
    combine: Literal["mean", "median"] = "mean"

    cost = 2
    revision = 2

    @cached_property
    def _models(self) -> list[Model]:
        return [MODELS.build(member) for member in self.members]

    @property
    def libraries(self) -> tuple[str, ...]:
        return tuple(name for model in self._models for name in libraries_of(model))

    @property
    def random(self) -> bool:
        return any(model.random or model.tune for model in self._models)

    @property
    def learns_across(self) -> bool:
        return any(map(needs_panel, self._models))

    @property
    def uses_regressors(self) -> bool:
        return any(model.uses_regressors for model in self._models)

    @property
    def on_gpu(self) -> bool:
        return any(model.on_gpu for model in self._models)

    @property
    def gains_from_batches(self) -> bool:
        return any(model.gains_from_batches for model in self._models)

    def forecaster(self, metric: str) -> Forecaster:
        members = [
            Member(block["type"].rpartition(":")[2], assemble(model, metric))
            for block, model in zip(self.members, self._models, strict=True)
        ]
        return _OfSeveral(Combined(members, self.combine))
