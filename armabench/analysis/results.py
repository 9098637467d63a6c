"""A run, as Python users hold it."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from armabench.analysis.conclusions import make_digest
from armabench.analysis.long_tables import forecast_frames
from armabench.analysis.tables import Tables
from armabench.core.formats import plain, ranked_table
from armabench.store.reader import open_stored


class Results:
    """The tables of a run folder, read from its record when first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _table(self, name: str) -> pd.DataFrame:
        with open_stored(self.folder) as stored:
            return getattr(Tables(stored), name)()

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per cell and model, best first."""
        return self._table("summary")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per cell, series, replicate and model, failures included."""
        return self._table("scores")

    @cached_property
    def horizons(self) -> pd.DataFrame:
        """Metrics by step."""
        return self._table("horizons")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """A test for every pair of models."""
        return self._table("comparisons")

    @cached_property
    def loss(self) -> pd.DataFrame:
        """The networks' loss curves."""
        return self._table("loss")

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Every forecast, beside what happened."""
        with open_stored(self.folder) as stored:
            return pd.concat(forecast_frames(stored), ignore_index=True)

    @cached_property
    def _digest(self) -> dict[str, Any]:
        with open_stored(self.folder) as stored:
            return make_digest(Tables(stored), stored.record.progress())

    @property
    def verdict(self) -> str:
        return str(self._digest["verdict"])

    @property
    def broken_rules(self) -> list[str]:
        """The config's `expect` rules that do not hold."""
        return list(self._digest["broken_rules"])

    def __repr__(self) -> str:
        return f"{plain(ranked_table([self._digest]))}\n\n{self.verdict}"
