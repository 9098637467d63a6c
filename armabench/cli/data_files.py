"""The commands that take a data file directly."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from armabench.cli import options as o
from armabench.cli.progress import Progress
from armabench.cli.terminal import nearby, output_file, say, say_json, show_table
from armabench.core.errors import InputError

if TYPE_CHECKING:
    from armabench.runner.future import Forecasts

MOST_PROBLEMS = 50
PICTURES = (".png", ".pdf", ".svg")


def _write_forecasts(
    found: "Forecasts", output: Path | None, plot: Path | None, progress: Progress
) -> None:
    from armabench.api.forecast import forecast_frame
    from armabench.report.csv_files import write_csv

    suffix = output.suffix.lower() if output else ""
    if plot or suffix in (".html", ".htm"):
        from armabench.report import forecast_files

        fans = [
            forecast_files.Fan(m.series, m.times, m.forecast, m.notes, m.checked)
            for m in found.made
        ]
    with output_file(output) as file:
        if suffix == ".xlsx":
            from armabench.report.workbook import write_workbook

            write_workbook(forecast_frame(found), file)
        elif suffix == ".parquet":
            forecast_frame(found).to_parquet(file, index=False)
        elif suffix in (".html", ".htm"):
            title, data = f"Forecast of {found.loaded.source}", found.loaded.description()
            file.write(
                forecast_files.forecast_page(
                    title, fans, found.label, data, found.problems()
                ).encode()
            )
        else:
            write_csv([forecast_frame(found)], file)
    if plot:
        from armabench.report.pictures import picture

        with output_file(plot) as file:
            file.write(picture(forecast_files.fan_chart(fans), plot.suffix[1:].lower()))
        if len(fans) > forecast_files.MOST_FANS:
            progress.note(f"{plot} shows the first {forecast_files.MOST_FANS} series.")


@o.with_data_flags
def forecast(
    source: Annotated[Path, Argument(metavar="FILE|RUN", help="A data file, or a run folder.")],
    horizon: Annotated[int, Option(help="Steps to forecast.")],
    model: Annotated[
        str | None,
        Option(
            metavar="TYPE",
            help="Or a run's label, or a block, as '{type: ets, transform: log}'.",
            show_default="auto, or a run's best",
        ),
    ] = None,
    level: Annotated[
        list[float] | None,
        Option(help="An interval, in percent. Repeatable.", show_default="80, 95"),
    ] = None,
    quantile: Annotated[
        list[float] | None,
        Option(metavar="P", help="Add a column with this quantile, such as 0.5. Repeatable."),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .xlsx, .parquet or .html, in place of stdout.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw a fan chart: .png, .pdf or .svg.")
    ] = None,
    future: Annotated[
        Path | None, Option(metavar="FILE", help="The known columns over the horizon.")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="With a run: forecast this file instead.")
    ] = None,
    jobs: o.Jobs = None,
    quiet: o.Quiet = False,
    **data_keys: object,
) -> None:
    """Forecast past the end of a data file, or of a run's data with its best model."""
    from armabench.api.forecast import forecast_source

    if plot and plot.suffix.lower() not in PICTURES:
        raise InputError(f"--plot {plot}: the name must end in .png, .pdf or .svg")
    if output and output.suffix.lower() in (".xls", ".ods", *PICTURES):
        raise InputError(
            f"{output}: name it .csv, .xlsx, .parquet or .html; --plot draws a picture"
        )
    with Progress(quiet=quiet) as progress:
        found = forecast_source(
            source, horizon, model=model, levels=level or None, quantiles=quantile or (), jobs=jobs,
            future=future, data=data, options=data_keys, outputs=[output, plot], observer=progress,
        )  # fmt: skip
    _write_forecasts(found, output, plot, progress)
    problems = found.problems()
    for line in problems[:MOST_PROBLEMS]:
        say(line, "yellow", error=True)
    if problems[MOST_PROBLEMS:]:
        say(f"... and {len(problems) - MOST_PROBLEMS:,} more series", "yellow", error=True)
    raise Exit(int(len(problems) > found.discontinued))


@o.with_data_flags
def diagnose(
    source: Annotated[Path, Argument(metavar="FILE|CONFIG", help="A data file, or a config.")],
    series: Annotated[
        list[str] | None, Option(metavar="NAME", help="Which series. Repeatable.")
    ] = None,
    decomposition: Annotated[str, Option(help="auto, additive or multiplicative.")] = "auto",
    transform: Annotated[
        str | None, Option(help="Look at it on this scale: log or boxcox.")
    ] = None,
    out: o.Out = Path("runs"),
    as_json: o.Json = False,
    quiet: o.Quiet = False,
    **data_keys: object,
) -> None:
    """Look at a series before modelling it."""
    from armabench.api.diagnose import diagnose_source
    from armabench.report.diagnosis_page import as_json as to_json

    with Progress(quiet=quiet) as progress:
        found = diagnose_source(
            source, series or [], decomposition, transform, out, data_keys, progress
        )
    if as_json:
        say_json(to_json(found.series))
    for observed, diagnosis in [] if as_json else found.series:
        say(f"\n{observed.name}", "bold underline")
        for table in diagnosis.tables():
            say()
            show_table(table)
        say()
        say("\n".join(diagnosis.findings), "bold")
        for note in diagnosis.notes:
            say(note, "dim")
    progress.note(f"Report: {nearby(found.folder / 'report.html')}")


@o.with_data_flags
def score(
    forecasts: Annotated[Path, Argument(help="What `forecast -o` wrote.")],
    actuals: Annotated[Path, Argument(help="The data file, now that it has those dates.")],
    as_json: o.Json = False,
    quiet: o.Quiet = False,
    **data_keys: object,
) -> None:
    """Say how a saved forecast did."""
    from armabench.api.score import score_sources
    from armabench.store.rows import to_json

    with Progress(quiet=quiet) as progress:
        found = score_sources(forecasts, actuals, data_keys, progress)
    if as_json:
        tables = {
            name: getattr(found, name).to_dict("records") for name in ("by_series", "by_step")
        }
        say_json(to_json({"sentence": found.sentence, **tables}))
        return
    for table in found.tables():
        show_table(table)
        say()
    say(found.sentence, "bold")
