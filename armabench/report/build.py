"""Writing everything in a run folder that derives from its record."""

import re
from pathlib import Path

from armabench.analysis.conclusions import make_digest
from armabench.analysis.digest import DIGEST, Digest, cause_line, dump_digest, files_built
from armabench.analysis.forecast_tables import forecast_frames
from armabench.analysis.tables import Tables
from armabench.core.files import Output, is_read_only
from armabench.report.charts.chart import Chart, Looks
from armabench.report.csv_files import write_csv
from armabench.report.page import charts_in, render
from armabench.report.pictures import picture
from armabench.report.run_page import run_sections
from armabench.report.sections.subjects import RunView
from armabench.report.suite_page import suite_sections
from armabench.store.reader import open_reader
from armabench.store.rows import FAILED

AT_TOP = ("loss", "forecast")  # other figures go under figures/
FIGURE = re.compile(r"(figures/)?[\w-][\w.-]*\.(png|pdf|svg)")
MOST_FAILURES = 3  # at the head of the page


def _write_figures(output: Output, charts: list[Chart], asked: str | None) -> None:
    """Draw each chart in every format that the folder has, and remove those that are gone."""
    by_name, folder = {chart.name: chart for chart in charts}, output.folder
    earlier = [name for name in files_built(folder) if FIGURE.fullmatch(name)]
    kinds = [
        kind
        for kind in ("pdf", "svg")
        if kind == asked
        or any(name.endswith(kind) for name in earlier)
        or any((folder / f"figures/{name}.{kind}").exists() for name in by_name)
    ]
    for name, chart in by_name.items():
        output.write(f"{name}.png" if name in AT_TOP else f"figures/{name}.png", picture(chart))
        for kind in kinds:
            output.write(f"figures/{name}.{kind}", picture(chart, kind))
    for name in set(earlier) - set(output.names):
        if not (folder / "figures").is_symlink():  # which could lead out of a stranger's folder
            (folder / name).unlink(missing_ok=True)


def _write_files(output: Output, run: RunView, *, forecasts: bool, figures: str | None) -> None:
    tables, digest = run.tables, run.digest
    for table in (tables.summary, tables.scores, tables.horizons, tables.comparisons, tables.loss):
        with output.open(f"{table.__name__}.csv") as file:
            write_csv([table()], file)
    if forecasts or len(run.reader.cells) == 1 or (output.folder / "forecasts.csv").exists():
        with output.open("forecasts.csv") as file:
            write_csv(forecast_frames(run.reader), file)
    if suite := tables.suite:
        frames = {"": suite.by_tag, "_tasks": suite.by_task, "_comparisons": suite.comparisons}
        for name, frame in frames.items():
            with output.open(f"suite{name}.csv") as file:
                write_csv([frame], file)
    sections, first_cell = (suite_sections(run, suite), []) if suite else run_sections(run)
    _write_figures(output, charts_in([*sections, *first_cell]), figures)
    failures = [cause_line(cause) for cause in digest["failures"] if cause["status"] == FAILED]
    warnings = [*failures[:MOST_FAILURES], *digest["broken_rules"]]
    html = render(digest["name"], [digest["verdict"]], sections, warnings, run.looks)
    output.write("report.html", html.encode())


def build_report(folder: Path, *, forecasts: bool = False, figures: str | None = None) -> Digest:
    """Write a run's tables, figures and page.

    Where the folder is read-only, the digest is still returned, and says so.
    """
    output = Output(folder)
    with open_reader(folder) as reader:
        tables = Tables(reader)
        digest = make_digest(tables)
        if is_read_only(folder):
            digest["caveats"].append("The folder is read-only; no file was rebuilt.")
            return digest
        _write_files(
            output,
            RunView(tables, digest, Looks(tables.roles)),
            forecasts=forecasts,
            figures=figures,
        )
        built = list(output.names)
        with output.open(DIGEST) as file:
            file.writelines(dump_digest(folder, digest, reader.revision(), built))
    return digest
