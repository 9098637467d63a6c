"""The commands that take a data file directly. Their file flags are read from the context."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

from armabench.cli import options as o
from armabench.cli.progress import Progress
from armabench.cli.terminal import check_outputs, nearby, output_file, say, show_table
from armabench.core.errors import InputError

MOST_PROBLEMS = 50


def _file_options(context: Context) -> dict[str, Any]:
    return {key: context.params[key] for key in o.FILE_KEYS}


def forecast(
    context: Context,
    source: Annotated[Path, Argument(metavar="FILE|RUN", help="A data file, or a run folder.")],
    horizon: Annotated[int, Option(help="Steps to forecast.")],
    model: Annotated[
        str | None,
        Option(
            metavar="TYPE",
            help="Or a block, as '{type: ets, transform: log}'.",
            show_default="fast_arima, or a run's best",
        ),
    ] = None,
    level: Annotated[
        list[float] | None,
        Option(help="An interval, in percent. Repeatable.", show_default="80, 95"),
    ] = None,
    output: o.Output = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw a fan chart: .png, .pdf or .svg.")
    ] = None,
    jobs: o.Jobs = None,
    quiet: o.Quiet = False,
    time: o.Time = None,
    value: o.Value = None,
    id: o.Id = None,
    period: o.Period = None,
    start: o.Start = None,
    end: o.End = None,
    date_format: o.DateFormat = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    repeats: o.Repeats = None,
    gaps: o.Gaps = None,
) -> None:
    """Forecast past the end of a data file, or of a run's data with its best model."""
    from armabench.api.forecast import forecast_source

    check_outputs(source, output, plot)
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--plot {plot}: the name must end in .png, .pdf or .svg")
    with Progress(quiet=quiet) as progress:
        ahead = forecast_source(
            source, horizon, model, level or None, jobs, _file_options(context), progress
        )
    from armabench.report.csv_files import write_csv

    with output_file(output) as file:
        write_csv([ahead.frame()], file)
    if plot:
        from armabench.report.figures.forecasts import MOST_FANS, draw_fans

        with output_file(plot) as file:
            draw_fans(ahead.forecasts, file, plot.suffix[1:].lower())
        if len(ahead.forecasts) > MOST_FANS:
            progress.note(f"{plot} shows the first {MOST_FANS} series.")
    problems = ahead.problems()
    for line in problems[:MOST_PROBLEMS]:
        say(line, "yellow", error=True)
    if problems[MOST_PROBLEMS:]:
        say(f"... and {len(problems) - MOST_PROBLEMS:,} more series", "yellow", error=True)
    raise Exit(int(bool(problems)))


def diagnose(
    context: Context,
    source: Annotated[Path, Argument(metavar="FILE|CONFIG", help="A data file, or a config.")],
    series: Annotated[
        list[str] | None, Option(metavar="NAME", help="Which series. Repeatable.")
    ] = None,
    decomposition: Annotated[str, Option(help="auto, additive or multiplicative.")] = "auto",
    out: o.Out = Path("runs"),
    as_json: o.Json = False,
    quiet: o.Quiet = False,
    time: o.Time = None,
    value: o.Value = None,
    id: o.Id = None,
    period: o.Period = None,
    start: o.Start = None,
    end: o.End = None,
    date_format: o.DateFormat = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    repeats: o.Repeats = None,
    gaps: o.Gaps = None,
) -> None:
    """Look at a series before modelling it."""
    from armabench.api.diagnose import diagnose_source
    from armabench.report.diagnosis_page import as_json as to_json
    from armabench.report.diagnosis_page import lag_table, stage_tables

    with Progress(quiet=quiet) as progress:
        found = diagnose_source(
            source, series or [], decomposition, out, _file_options(context), progress
        )
    if as_json:
        print(to_json(found.series))
    for observed, diagnosis in [] if as_json else found.series:
        say(f"\n{observed.name}", "bold underline")
        for table in filter(
            lambda table: table.rows, [*stage_tables(diagnosis), lag_table(diagnosis)]
        ):
            say()
            show_table(table)
        say()
        say("\n".join(diagnosis.findings), "bold")
        for note in diagnosis.notes:
            say(note, "dim")
    progress.note(f"Report: {nearby(found.folder / 'report.html')}")
