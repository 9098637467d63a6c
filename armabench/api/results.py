"""A run, as Python users hold it."""

import html
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pandas as pd

from armabench.analysis.conclusions import make_digest
from armabench.analysis.digest import Digest, cause_line, fresh_digest
from armabench.analysis.forecast_tables import forecast_frames
from armabench.analysis.ranking import headline_table
from armabench.analysis.suite.scores import SuiteScores
from armabench.analysis.tables import Tables
from armabench.core.formats import html_table, plain
from armabench.store.reader import open_reader
from armabench.store.record import read_record

if TYPE_CHECKING:
    from armabench.api.fitted import FittedModel

Found = TypeVar("Found")
MOST_ROWS = 60


class Results:
    """The tables of a run folder, read from its record when first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _read(self, table: Callable[[Tables], Found]) -> Found:
        with open_reader(self.folder) as reader:
            return table(Tables(reader))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per cell and model, best first."""
        return self._read(Tables.summary)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per cell, series, replicate and model, failures included."""
        return self._read(Tables.scores)

    @cached_property
    def horizons(self) -> pd.DataFrame:
        """Metrics by step."""
        return self._read(Tables.horizons)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """A test for every pair of models."""
        return self._read(Tables.comparisons)

    @cached_property
    def loss(self) -> pd.DataFrame:
        """The loss curves."""
        return self._read(Tables.loss)

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Every forecast, beside what happened."""
        return self._read(
            lambda tables: pd.concat(forecast_frames(tables.reader), ignore_index=True)
        )

    def _of_suite(self, table: Callable[[SuiteScores], pd.DataFrame]) -> pd.DataFrame:
        found = self._read(lambda tables: tables.suite and table(tables.suite))
        if found is None:
            raise AttributeError(f"{self.folder} is no finished run of the suite")
        return found

    @cached_property
    def suite(self) -> pd.DataFrame:
        """Of a suite run, each model's efficiencies overall and by tag, beside the references'."""
        return self._of_suite(lambda scores: scores.by_tag)

    @cached_property
    def suite_tasks(self) -> pd.DataFrame:
        """The same by task."""
        return self._of_suite(lambda scores: scores.by_task)

    @cached_property
    def suite_comparisons(self) -> pd.DataFrame:
        """The paired difference of each of the run's models from every other."""
        return self._of_suite(lambda scores: scores.comparisons)

    def fitted(
        self,
        model: str,
        replicate: int = 0,
        *,
        series: object = None,
        cell: Mapping[str, object] | None = None,
    ) -> "FittedModel":
        """Fit one of the run's models again, as its first fit was. This runs a plug-in's code.

        Args:
            model: its label.
            replicate: counted from 0.
            series: a series' name, if the run has several.
            cell: in a sweep, as many of the swept keys and their values as tell one cell.

        Example:
            >>> config = {"data": {"type": "ar", "phi": 0.6, "T": 5000}, "models": ["fast_arima"]}
            >>> fitted = armabench.run(config).fitted("fast_arima")
            >>> round(float(fitted.coefficients["ar1"]), 1)
            0.6
        """
        from armabench.api.refit import fitted_from_run

        return fitted_from_run(self.folder, model, replicate, series, cell or {})

    @cached_property
    def _digest(self) -> Digest:
        with read_record(self.folder) as record:
            revision = record.revision()
        return fresh_digest(self.folder, revision) or self._read(make_digest)

    @property
    def verdict(self) -> str:
        """The result in a sentence."""
        return self._digest["verdict"]

    @property
    def broken_rules(self) -> list[str]:
        """The config's `expect` rules that do not hold, and any oracle that was beaten."""
        return list(self._digest["broken_rules"])

    def _remarks(self) -> list[str]:
        digest = self._digest
        return [*digest["broken_rules"], *map(cause_line, digest["failures"]), *digest["caveats"]]

    def __repr__(self) -> str:
        return "\n".join(
            [plain(headline_table([self._digest], MOST_ROWS)), "", self.verdict, *self._remarks()]
        )

    def _repr_html_(self) -> str:
        lines = [*self._digest["data"], *self._remarks(), f"Report: {self.folder / 'report.html'}"]
        notes = "".join(f"<p><small>{html.escape(line)}</small></p>" for line in lines)
        table = html_table(headline_table([self._digest], MOST_ROWS))
        verdict = f"<p><strong>{html.escape(self.verdict)}</strong></p>"
        # MathJax would read the dollar signs in a name.
        return f'<div class="tex2jax_ignore mathjax_ignore">{verdict}{table}{notes}</div>'
