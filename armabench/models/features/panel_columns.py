"""The regressors of a panel, on one scale for all its series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.gaps import observed
from armabench.core.series import Array, Series
from armabench.models.features.regressors import FURTHEST_INPUT, to_length, varies


class PanelColumn(NamedTuple):
    name: str
    centre: float
    scale: float
    is_flag: bool  # only ever 0 or 1; such a column stays as it is
    is_positive: bool
    bounds: tuple[float, float]  # that its values are clipped to


def _describe(tables: Sequence[Mapping[str, Array]], panel: Sequence[Series]) -> list[PanelColumn]:
    columns = []
    for name in tables[0]:
        parts = [table[name][: len(series)] for table, series in zip(tables, panel, strict=True)]
        if varies(seen := observed(np.concatenate(parts))):
            flag = bool(((seen == 0) | (seen == 1)).all())
            centre, scale = (0.0, 1.0) if flag else (float(seen.mean()), float(seen.std()))
            margin = FURTHEST_INPUT * np.ptp(seen)
            bounds = (float(seen.min() - margin), float(seen.max() + margin))
            columns.append(PanelColumn(name, centre, scale, flag, bool(seen.min() > 0), bounds))
    return columns


@dataclass(frozen=True)
class PanelColumns:
    known: list[PanelColumn]
    past: list[PanelColumn]

    @classmethod
    def of(cls, panel: Sequence[Series]) -> Self:
        """Gather the regressors that vary somewhere in the training parts."""
        known, past = ([getattr(series, kind) for series in panel] for kind in ("known", "past"))
        return cls(_describe(known, panel), _describe(past, panel))

    @property
    def count(self) -> int:
        return len(self.known) + len(self.past)

    def tables(self, series: Series, length: int) -> tuple[Array, Array]:
        """Return the known and the past columns, each as (columns, length), standardised, without
        gaps.
        """

        def table(columns: list[PanelColumn], source: Mapping[str, Array]) -> Array:
            rows = np.zeros((len(columns), length))
            for row, column in zip(rows, columns, strict=True):
                values = to_length(source[column.name], length).clip(*column.bounds)
                row[:] = (values - column.centre) / column.scale
            rows[np.isnan(rows)] = 0.0
            return rows

        return table(self.known, series.known), table(self.past, series.past)
