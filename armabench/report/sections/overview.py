"""The sections about a whole run."""

import dataclasses
import itertools

import numpy as np

from armabench.analysis.comparisons import WITHIN
from armabench.analysis.digest import cause_line
from armabench.analysis.ranking import glossary, pivot_table, ranked_table
from armabench.core.formats import TextTable, interval, number, p_value
from armabench.evaluation.metrics import metric_table
from armabench.models import FLOOR
from armabench.report.charts import accuracy
from armabench.report.charts.chart import Chart
from armabench.report.charts.sweeps import sweep_charts
from armabench.report.page import MOST_ROWS, Folded, Part, Section, chart_sections
from armabench.report.sections.subjects import RunView
from armabench.store.rows import OK

LONGEST_CONFIG = 100_000
FIGURE_FILES = (
    "The run's folder has the figures as PNG files. For a paper, armabench report RUN --figures "
    "pdf (or svg) writes them as vectors too, and --format latex prints the ranking."
)


def ranking(run: RunView) -> list[Section]:
    digest, table = run.digest, ranked_table([run.digest], MOST_ROWS)
    by_title = {m.title: m.meaning for m in metric_table(run.reader.levels).values()}
    meanings = [by_title[title] for title in table.headers if title in by_title]
    if FLOOR in run.tables.oracles:
        meanings.append(
            f"{FLOOR} is the floor: the best that can be learnt from the series, given the "
            "process's form. Avoidable is a model's excess % less the floor's."
        )
    lines = [
        " ".join(meanings),
        *digest["data"][:5],
        *digest["caveats"],
        *map(cause_line, digest["notes"]),
    ]
    if not digest["swept"]:
        return [Section("Ranking", [table, *lines])]
    first = digest.copy()
    first["summary"] = digest["summary"][: 20 * MOST_ROWS]
    pivot = dataclasses.replace(pivot_table([first]), total=len(run.reader.cells))
    reading = f"Each model's {pivot.measure}. A star marks the winner of a cell."
    names = glossary([digest])
    explained = [Folded("What the names stand for", names)] if names.rows else []
    return [Section("Ranking", [pivot, reading, *explained, *lines])]


def every_row(run: RunView) -> list[Section]:
    swept = run.digest["swept"]
    return [
        Section("Every cell and model", [ranked_table([run.digest], MOST_ROWS)] if swept else [])
    ]


def _ranking_charts(run: RunView, chosen: list[int]) -> list[Chart]:
    """Draw these cells, which share their metric."""
    cells, ranked = [run.reader.cells[index] for index in chosen], run.tables.ranked
    rows, bars = ranked[ranked["cell"].isin(chosen)], not run.digest["one_draw"]
    if len(cells) == 1:
        return list(filter(None, [accuracy.ranking(rows, cells[0].metric, run.looks, bars=bars)]))
    rows = rows.assign(cell=np.searchsorted(chosen, rows["cell"]))
    return sweep_charts(cells, rows, run.looks, bars=bars)


def picture_of_ranking(run: RunView) -> list[Section]:
    cells, metrics, charts = run.reader.cells, run.digest["ranked_by"], []
    for metric in metrics:
        for chart in _ranking_charts(
            run, [i for i, c in enumerate(cells) if c.metric.name == metric]
        ):
            title = f"{chart.title}, by {run.digest['columns'][metric]['title']}"
            own = dataclasses.replace(chart, name=f"{chart.name}-{metric}", title=title)
            charts.append(own if len(metrics) > 1 else chart)
    sections = chart_sections(*charts)
    for last in sections[-1:]:
        last.parts.append(FIGURE_FILES)
    return sections


def significance(run: RunView) -> list[Section]:
    cells, tests, title = run.reader.cells, run.tables.tests, "Is the difference real?"
    if len(cells) > 1:
        rows = [
            [cell.label, v.sentence]
            for cell, v in zip(cells[:MOST_ROWS], run.tables.verdicts, strict=False)
        ]
        return [
            Section(
                title,
                [
                    Folded(
                        "The verdict in each cell",
                        TextTable(["cell", "verdict"], rows, 2, total=len(cells)),
                    )
                ],
            )
        ]
    if (tests := tests[tests["p_holm"].notna()]).empty:
        return [Section(title, [run.tables.verdicts[0].sentence])]
    test, one_draw = tests["test"].iloc[0], run.digest["one_draw"]
    loss = metric_table(run.reader.levels)[tests["metric"].iloc[0]]
    squared = "squared " if loss.root and test == WITHIN else ""
    columns = {
        "better": tests["model_a"],
        "than": tests["model_b"],
        f"difference in {squared}{loss.title}": map(number, tests["difference"]),
        "95% interval": map(interval, tests["low"], tests["high"]),
        "wins": (f"{share:.0%}" for share in tests["win_rate"]),
        "p": map(p_value, tests["p_holm"]),
    }
    reading = f"{test[0].upper()}{test[1:]} tests, with p adjusted for the number of pairs. "
    reading += "Below 0.05, chance is an unlikely cause. "
    if one_draw:  # an interval would be taken for the process's
        del columns["95% interval"]
    reading += "They speak of this draw alone." if one_draw else "The intervals are not adjusted."
    table = TextTable(list(columns), list(map(list, zip(*columns.values(), strict=True))), 2)
    return [Section(title, [table, reading])]


def failures(run: RunView) -> list[Section]:
    entries = run.reader.entries
    lost = entries.loc[entries["status"] != OK, ["cell", "series", "status", "message", "model"]]
    lost = lost.drop_duplicates()  # replicates
    causes = lost.groupby(list(lost.columns[:-1]), sort=False, observed=True)["model"]
    rows = []
    for (cell, series, status, message), models in itertools.islice(causes, MOST_ROWS):
        where = f", where {label}" if (label := run.reader.cells[cell].label) else ""
        rows.append([series + where, ", ".join(models), status, message])
    table = TextTable(["series", "model", "status", "reason"], rows, 4, total=causes.ngroups)
    return [Section("Failed and skipped tasks", [table] if rows else [])]


def repeating(run: RunView) -> list[Section]:
    meta = run.reader.about
    versions = ", ".join(f"{name} {version}" for name, version in meta["versions"].items())
    parts: list[Part] = [
        "Save the config below as resolved.yaml, and run: armabench run resolved.yaml",
        Folded("resolved.yaml", meta["resolved"][:LONGEST_CONFIG]),
        f"Started {meta['started']} on {meta['platform']}, with {versions}. "
        f"Data fingerprint {meta['data_fingerprint'][:16]}.",
    ]
    return [Section("Repeating this run", parts)]
