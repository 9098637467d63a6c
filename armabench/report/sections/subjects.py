"""What a section is made from: the run, or one cell of it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from armabench.analysis.digest import Digest
from armabench.analysis.tables import Tables
from armabench.models import ORACLE
from armabench.report.charts.chart import Looks
from armabench.store.reader import Reader, StoredCell, StoredForecast
from armabench.store.rows import Details


@dataclass(frozen=True)
class RunView:
    tables: Tables
    digest: Digest
    looks: Looks

    @property
    def reader(self) -> Reader:
        return self.tables.reader

    def rows_of(self, frame: pd.DataFrame, cell: int) -> pd.DataFrame:
        """Return one cell's rows, by bisection, since every table is in the order of its cells."""
        return frame.iloc[slice(*frame["cell"].searchsorted([cell, cell + 1]))]

    def model_order(self, cell: int) -> list[str]:
        """Return the best model first, and the oracle last so that its dashes lie on top."""
        return sorted(
            self.rows_of(self.tables.ranked, cell)["model"], key=lambda model: model == ORACLE
        )


@dataclass(frozen=True)
class CellView:
    """Curves and coefficients are of one fit: to the first series that most models finished."""

    run: RunView
    index: int
    points: int  # how many a line of its charts may have

    @property
    def cell(self) -> StoredCell:
        return self.run.reader.cells[self.index]

    @property
    def where(self) -> str:
        return f"Where {self.cell.label}. " if self.cell.label else ""

    @cached_property
    def entries(self) -> pd.DataFrame:
        return self.run.rows_of(self.run.tables.scored, self.index)

    @cached_property
    def steps(self) -> pd.DataFrame:
        return self.run.rows_of(self.run.tables.steps, self.index)

    @cached_property
    def unit(self) -> pd.DataFrame:
        first = self.entries.head(20 * len(self.run.looks))
        series_id, replicate = first.groupby(["series_id", "replicate"], sort=False).size().idxmax()
        return first[(first["series_id"] == series_id) & (first["replicate"] == replicate)]

    @cached_property
    def subject(self) -> str:
        first = self.unit.iloc[0]
        replicate = (
            f", replicate {first['replicate']}" if self.entries["replicate"].nunique() > 1 else ""
        )
        return f"Series {first['series']}{replicate}" + (
            f", where {self.cell.label}" if self.cell.label else ""
        )

    @cached_property
    def details(self) -> dict[str, Details]:
        return dict(
            zip(self.unit["model"], self.run.reader.details(self.unit["task"]), strict=True)
        )

    def forecasts(self) -> dict[str, StoredForecast]:
        tasks = {row.model: (row.task, row.test_start) for row in self.unit.itertuples()}
        return {
            m: self.run.reader.forecast(self.index, *tasks[m])
            for m in self.run.model_order(self.index)
            if m in tasks
        }
