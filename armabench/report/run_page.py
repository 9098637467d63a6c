"""What a run's page shows, and in which order."""

import pandas as pd

from armabench.analysis.digest import Digest
from armabench.analysis.tables import Tables
from armabench.core.formats import (
    TITLES,
    TextTable,
    cause_line,
    interval,
    number,
    p_value,
    ranked_table,
)
from armabench.report.figures import accuracy, fits
from armabench.report.figures.forecasts import backtest_figure, extremes_figure
from armabench.report.figures.style import Colours
from armabench.report.figures.sweeps import sweep_figure
from armabench.report.fit_sections import fit_sections
from armabench.report.page import MOST_ROWS, Folded, Section, picture_sections
from armabench.store.reader import StoredForecast

EXTREMES, MOST_LINES, LONGEST_CONFIG = 3, 5, 100_000
_MEANINGS = {
    "excess_pct": (
        "Excess % is how far a model's mean squared error lies above the optimal forecast's."
    ),
    "rmse": "RMSE is the root mean squared error, in the data's units.",
    "mase": "MASE is the mean absolute error, over that of a naive forecast on the training part.",
}


class RunPage:
    def __init__(self, tables: Tables, digest: Digest) -> None:
        self._tables, self._stored, self._digest = tables, tables.stored, digest
        self.colours = Colours(tables.types)

    def _ranking(self) -> Section:
        digest = self._digest
        shown = digest | {"summary": digest["summary"][: MOST_ROWS + 1]}
        meanings = " ".join(_MEANINGS[metric] for metric in digest["ranked_by"])
        meanings += " Cover is the share of outcomes inside a prediction interval." * (
            not digest["swept"]
        )
        lines = [*digest["data"][:5], *digest["caveats"], *map(cause_line, digest["notes"])]
        return Section("Ranking", [ranked_table([shown]), meanings, *lines])

    def _tests(self) -> Section:
        tests = self._tables.tests
        if len(self._stored.cells) > 1:
            pairs = list(zip(self._stored.cells, self._tables.verdicts, strict=True))[:MOST_ROWS]
            table = TextTable(
                ["cell", "verdict"], [[cell.label, v.sentence] for cell, v in pairs], 2
            )
            return Section("Is the difference real?", [Folded("The verdict in each cell", table)])
        if tests["p_holm"].isna().all():
            return Section("Is the difference real?")
        first = tests.iloc[0]
        rows = [
            [
                t.model_a,
                t.model_b,
                number(t.difference),
                interval(t.low, t.high),
                f"{t.win_rate:.0%}",
                p_value(t.p_holm),
            ]
            for t in tests.itertuples()
        ]
        loss = TITLES.get(first["metric"], "MSE")
        table = TextTable(
            ["better", "than", f"difference in {loss}", "95% interval", "wins", "p"], rows, 2
        )
        reading = (
            f"{first['test']} tests, with p (not the intervals) adjusted for the number of "
            "pairs. Below "
            "0.05, chance is an unlikely cause."
        )
        return Section("Is the difference real?", [table, reading[0].upper() + reading[1:]])

    def _runs(self, entries: pd.DataFrame, most: int) -> dict[str, StoredForecast]:
        """The best model first, and the oracle last so that its dashes lie on top."""
        ranked = self._tables.ranked
        order = ranked.loc[ranked["cell"] == entries["cell"].iloc[0], "model"].tolist()
        by_model = {entry.model: entry for entry in entries.itertuples()}
        models = [model for model in order if model in by_model and model != "oracle"][:most]
        return {m: self._stored.forecast(by_model[m]) for m in [*models, "oracle"] if m in by_model}

    def _across_series(self, entries: pd.DataFrame) -> list[Section]:
        best = self._tables.verdicts[entries["cell"].iloc[0]].best
        mase = entries.pivot_table("mase", "series_id", "model", sort=False).dropna()
        if best not in mase or len(mase) < 2:
            return []
        order, few = mase[best].sort_values().index, min(EXTREMES, len(mase) // 2)
        cases = []
        for series_id in (i for pair in zip(order[:few], order[::-1], strict=False) for i in pair):
            series = self._stored.series(series_id)
            own = entries[(entries["series_id"] == series_id)].drop_duplicates("model")
            cases.append(
                (f"MASE {number(mase[best][series_id])}: {series.name}", series, self._runs(own, 2))
            )
        return picture_sections(
            accuracy.distribution(mase, self.colours),
            extremes_figure(cases, self.colours, str(best)),
        )

    def _of_one_cell(self, entries: pd.DataFrame) -> list[Section]:
        """Curves and coefficients belong to one fit: those of the first series and replicate."""
        stored, colours, first = self._stored, self.colours, entries.iloc[0]
        cell = stored.cells[first["cell"]]
        unit = entries[
            (entries["series_id"] == first["series_id"])
            & (entries["replicate"] == first["replicate"])
        ]
        subject = f"Series {first['series']}" + f", replicate {first['replicate']}" * (
            entries["replicate"].nunique() > 1
        )
        subject += f", where {cell.label}" if cell.label else ""
        details = dict(zip(unit["model"], stored.json_column("details", unit), strict=True))
        fitted = dict(zip(unit["model"], unit["fitted"], strict=True))
        series, runs = stored.series(first["series_id"]), self._runs(unit, MOST_LINES)
        pictures = [
            fits.loss_curves(details, colours, subject),
            backtest_figure(series, runs, colours, subject),
        ]
        steps = self._tables.steps
        pictures.append(
            accuracy.error_by_step(steps[steps["cell"] == first["cell"]], cell.metric, colours)
        )
        across = self._across_series(entries) if cell.several_series else []
        return [
            *across,
            *picture_sections(*pictures),
            *fit_sections(details, fitted, colours, subject),
        ]

    def _failures(self) -> Section:
        keys = ("model", "status", "message", "series", "tasks")
        rows = [[str(cause[key]) for key in keys] for cause in self._digest["failures"]]
        table = TextTable(["model", "status", "cause", "on", "tasks"], rows, labels=4)
        return Section("Failed and skipped tasks", [table] if rows else [])

    def _repeating(self) -> Section:
        meta = self._stored.meta
        versions = ", ".join(f"{name} {version}" for name, version in meta["versions"].items())
        return Section(
            "Repeating this run",
            [
                "Save the config below as resolved.yaml, and run: armabench run resolved.yaml",
                Folded("resolved.yaml", meta["resolved"][:LONGEST_CONFIG]),
                f"Started {meta['started']} on {meta['platform']}, with {versions}. "
                f"Data fingerprint {meta['data_fingerprint'][:16]}.",
            ],
        )

    def sections(self) -> list[Section]:
        tables, cells = self._tables, self._stored.cells
        if len(cells) > 1:
            overview = sweep_figure(cells, tables.ranked, self.colours)
        else:
            overview = accuracy.ranking(tables.ranked, cells[0].metric, self.colours)
        compared = tables.compared
        detail = (
            self._of_one_cell(compared[compared["cell"] == compared["cell"].iloc[0]])
            if len(compared)
            else []
        )
        lead = [self._ranking(), *picture_sections(overview), self._tests()]
        return [*lead, *detail, self._failures(), self._repeating()]
