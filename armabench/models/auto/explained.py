"""What `auto` says about its forecast, and the doubt that it adds where there is hardly a past."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted, Row
from armabench.core.derived import Widened
from armabench.core.distributions import Distribution
from armabench.core.errors import count, listing
from armabench.core.gaps import observed
from armabench.core.series import Positions, Series
from armabench.models.compose.combine import combinations_in
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper

FEW_POINTS = 6
NAMED_WEIGHT = 0.005  # a member with less is left out of the note


def _flattened(rows: Sequence[Row], share: float = 1.0) -> list[Row]:
    """List the members at any depth, each with its share of the whole."""
    found: list[Row] = []
    for row in rows:
        weight = share * cast(float, row["weight"])
        inner = cast(list[Row], row.get("members"))
        found += _flattened(inner, weight) if inner else [{**row, "weight": weight}]
    return found


@dataclass(frozen=True)
class _Explained(Adjusted):
    points: int
    lacking: float  # from 0 to 1: how far the past fails to show how much the series can change

    def summarise(self) -> FitSummary:
        summary, rows = super().summarise(), _flattened(combinations_in(self)[0].rows())
        names = [str(row["member"]) for row in rows if cast(float, row["weight"]) >= NAMED_WEIGHT]
        notes = [f"combined {listing(names)}" if names[1:] else f"used {names[0]} alone"]
        if self.points < FEW_POINTS:
            notes = [f"too short for any model ({count(self.points, 'point')}), so this is a guess"]
        else:
            notes += summary.notes
        return dataclasses.replace(
            summary,
            name=f"auto: {', '.join(names)}",
            notes=notes,
            tables=lambda: {"members": rows},
            checked=self.points >= FEW_POINTS,
        )

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        def restore(found: Distribution) -> Distribution:
            if not self.lacking:
                return found
            doubt = self.lacking * np.abs(found.mean) / 4 * np.sqrt(np.arange(horizon) + 1)
            return Widened(found.mean, found, doubt)

        return series, restore


class Explained(Wrapper):
    @property
    def description(self) -> str:
        return "with a note on its members"

    def fit(self, history: Series, context: FitContext) -> Fitted:
        """One value, or some equal ones, show no change, so a quarter of the level stands in."""
        points = len(seen := observed(history.values))
        lacking = max(1 - points / FEW_POINTS, 0 if np.ptp(seen) else min(2 / points, 1) ** 2)
        return _Explained(self.inner.fit(history, context), points, lacking)
