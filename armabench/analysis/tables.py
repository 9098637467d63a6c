"""Every table of a run, each computed once."""

from functools import cached_property

import pandas as pd

from armabench.analysis.comparisons import SHARED_SCORES, compare
from armabench.analysis.forecast_tables import with_ids
from armabench.analysis.loss import loss_frame
from armabench.analysis.ratios import as_shares, with_pooled_excess
from armabench.analysis.suite.scores import SuiteScores
from armabench.analysis.summary import by_step, scored_entries, summarise
from armabench.analysis.verdict import Verdict, judge_cells
from armabench.evaluation.metrics import metric_names, metric_table
from armabench.evaluation.scoring import ACTUAL_TOTAL
from armabench.models import MODELS
from armabench.models.base import Role
from armabench.store.reader import Reader
from armabench.store.rows import DRAWN


class Tables:
    """The cached frames name cells by number; the methods give what users see."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    @cached_property
    def scored(self) -> pd.DataFrame:
        return scored_entries(self.reader)

    @cached_property
    def ranked(self) -> pd.DataFrame:
        return summarise(self.reader, self.scored, self.oracles)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return compare(self.reader, self.scored, self.ranked)

    @cached_property
    def steps(self) -> pd.DataFrame:
        return by_step(self.reader, self.scored)

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Every label of the run, in its order."""
        return {
            label: MODELS.load(spec["type"]).role
            for label, spec in self.reader.model_specs().items()
        }

    @property
    def oracles(self) -> list[str]:
        """The labels that know the process, and so never compete."""
        return [label for label, role in self.roles.items() if role in (Role.ORACLE, Role.FLOOR)]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return judge_cells(self.reader.cells, self.ranked, self.tests, self.reader.seeded_models())

    @cached_property
    def entries(self) -> pd.DataFrame:
        """Every finished task, with each share over its own series' total."""
        entries, metrics = self.reader.entries, list(metric_table(self.reader.levels).values())
        return as_shares(
            with_pooled_excess(entries, metrics, ["cell"]), metrics, entries[ACTUAL_TOTAL]
        )

    @cached_property
    def suite(self) -> SuiteScores | None:
        """The scores of a run of the standard suite, once it is finished."""
        total, done, _ = self.reader.progress()
        return SuiteScores(self.reader) if "suite" in self.reader.about and done == total else None

    def summary(self) -> pd.DataFrame:
        return self.reader.with_settings(self.ranked.drop(columns=["score", "eligible"]))

    def scores(self) -> pd.DataFrame:
        keys = ["cell", "series", "replicate", "model", "status", "message", "fitted"]
        drawn = {name: name.removeprefix(DRAWN) for name in self.entries if name.startswith(DRAWN)}
        columns = [
            *keys,
            *metric_names(self.reader.levels),
            "loglik",
            "aicc",
            "fit_seconds",
            *drawn,
        ]
        return with_ids(
            self.reader,
            self.reader.with_settings(self.entries[[*columns, "series_id"]].rename(columns=drawn)),
        )

    def horizons(self) -> pd.DataFrame:
        return self.reader.with_settings(self.steps)

    def comparisons(self) -> pd.DataFrame:
        return self.reader.with_settings(self.tests.drop(columns=SHARED_SCORES))

    def loss(self) -> pd.DataFrame:
        return loss_frame(self.reader)
