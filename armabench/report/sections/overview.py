"""The sections about a whole run."""

from armabench.analysis.digest import cause_line
from armabench.analysis.ranking import pivot_table, ranked_table
from armabench.core.formats import TextTable, interval, number, p_value
from armabench.evaluation.metrics import metric_table
from armabench.report.charts import accuracy
from armabench.report.charts.sweeps import sweep_charts
from armabench.report.page import MOST_ROWS, Folded, Section, chart_sections
from armabench.report.sections.subjects import RunView
from armabench.store.rows import OK

LONGEST_CONFIG = 100_000


def ranking(run: RunView) -> list[Section]:
    digest, table = run.digest, ranked_table([run.digest], MOST_ROWS)
    meanings = [
        m.meaning for m in metric_table(run.reader.levels).values() if m.title in table.headers
    ]
    lines = [
        " ".join(meanings),
        *digest["data"][:5],
        *digest["caveats"],
        *map(cause_line, digest["notes"]),
    ]
    if not digest["swept"]:
        return [Section("Ranking", [table, *lines])]
    by_cell = f"{digest['columns'][digest['ranked_by'][0]]['title']} in each cell. A star marks its winner."
    first = digest | {"summary": digest["summary"][: 20 * MOST_ROWS]}
    pivot = pivot_table([first])  # type: ignore[list-item]
    pivot = TextTable(pivot.headers, pivot.rows, pivot.labels, pivot.marked, len(run.reader.cells))
    return [Section("Ranking", [table, *lines]), Section("Cells by models", [pivot, by_cell])]


def picture_of_ranking(run: RunView) -> list[Section]:
    cells, ranked, bars = run.reader.cells, run.tables.ranked, not run.digest["one_draw"]
    if len(cells) > 1:
        return chart_sections(*sweep_charts(cells, ranked, run.looks, bars=bars))
    return chart_sections(accuracy.ranking(ranked, cells[0].metric, run.looks, bars=bars))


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
    test, metric = tests["test"].iloc[0], metric_table(run.reader.levels)[tests["metric"].iloc[0]]
    loss = (
        f"squared {metric.title}"
        if metric.root and not cells[0].several_series and not cells[0].simulated
        else metric.title
    )
    table = TextTable(
        ["better", "than", f"difference in {loss}", "95% interval", "wins", "p"], rows, 2
    )
    reading = (
        f"{test[0].upper()}{test[1:]} tests, with p (not the intervals) adjusted for the number of pairs. "
        "Below 0.05, chance is an unlikely cause."
    )
    return [Section(title, [table, reading])]


def failures(run: RunView) -> list[Section]:
    entries = run.reader.entries
    lost = entries[entries["status"] != OK]
    labels = [run.reader.cells[cell].label for cell in lost["cell"].head(MOST_ROWS)]
    rows = [
        [row.series + (f", where {where}" if where else ""), row.model, row.status, row.message]
        for row, where in zip(lost.itertuples(), labels, strict=False)
    ]
    table = TextTable(["series", "model", "status", "reason"], rows, labels=4, total=len(lost))
    return [Section("Failed and skipped tasks", [table] if rows else [])]


def repeating(run: RunView) -> list[Section]:
    meta = run.reader.about
    versions = ", ".join(f"{name} {version}" for name, version in meta["versions"].items())
    parts = [
        "Save the config below as resolved.yaml, and run: armabench run resolved.yaml",
        Folded("resolved.yaml", meta["resolved"][:LONGEST_CONFIG]),
        f"Started {meta['started']} on {meta['platform']}, with {versions}. Data fingerprint {meta['data_fingerprint'][:16]}.",
    ]
    return [Section("Repeating this run", parts)]  # type: ignore[arg-type]
