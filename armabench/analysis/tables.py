"""Every table of a run, each computed once."""

from functools import cached_property

import pandas as pd

from armabench.analysis.comparisons import compare
from armabench.analysis.loss import loss_frame
from armabench.analysis.summary import by_step, compared_entries, summarise
from armabench.analysis.verdict import Verdict, judge_cells
from armabench.store.reader import Stored


class Tables:
    """The cached frames name cells by number; the methods give what users see."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored

    @cached_property
    def compared(self) -> pd.DataFrame:
        return compared_entries(self.stored)

    @cached_property
    def ranked(self) -> pd.DataFrame:
        return summarise(self.stored, self.compared)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return compare(self.stored, self.compared, self.ranked)

    @cached_property
    def steps(self) -> pd.DataFrame:
        return by_step(self.stored, self.compared)

    @cached_property
    def types(self) -> dict[str, str]:
        return self.stored.model_types()

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return judge_cells(self.stored.cells, self.ranked, self.tests, self.stored.seeded_models())

    def summary(self) -> pd.DataFrame:
        return self.stored.with_settings(self.ranked.drop(columns="score"))

    def scores(self) -> pd.DataFrame:
        keys = ["cell", "series", "replicate", "model", "status", "message", "fitted"]
        columns = [*keys, *self.stored.metrics, "loglik", "aicc", "fit_seconds"]
        return self.stored.with_settings(self.stored.entries[columns])

    def horizons(self) -> pd.DataFrame:
        return self.stored.with_settings(self.steps)

    def comparisons(self) -> pd.DataFrame:
        return self.stored.with_settings(self.tests)

    def loss(self) -> pd.DataFrame:
        return loss_frame(self.stored)
