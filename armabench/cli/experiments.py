"""The commands that work on configs and run folders."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from armabench.analysis.digest import exit_status
from armabench.api.report import report_runs
from armabench.cli import options as o
from armabench.cli.progress import Progress
from armabench.cli.terminal import output_file, say, show_runs
from armabench.core.errors import InputError


def _conclude(folder: Path, *, as_json: bool, quiet: bool) -> None:
    reported = report_runs([folder])
    show_runs(reported, o.Format.json if as_json else o.Format.table, quiet=quiet)
    raise Exit(exit_status(reported.digests[0]))


def run(
    config: o.Config,
    overrides: o.Overrides = None,
    out: o.Out = Path("runs"),
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
) -> None:
    """Run one experiment."""
    from armabench.api.run import run_config

    with Progress(quiet=quiet) as progress:
        folder = run_config(config, overrides or [], out, jobs, scheduler, progress)
    _conclude(folder, as_json=as_json, quiet=quiet)


def suite(
    models: Annotated[
        list[str],
        Argument(
            metavar="MODEL...",
            help="A type, a block such as '{type: lstm, layers: 2}', or file.py:Class. "
            "NAME=MODEL gives it a label.",
        ),
    ],
    quick: Annotated[bool, Option("--quick", help="A tenth of the replicates.")] = False,
    tags: Annotated[
        list[str] | None,
        Option("--tag", metavar="TAG", help="Only the tasks that test this ability. Repeatable."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Another gives fresh draws of every task.")] = 0,
    overrides: o.Overrides = None,
    out: o.Out = Path("runs"),
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
) -> None:
    """Score models on the standard suite, beside the reference results."""
    from armabench.api.run import run_config
    from armabench.api.suite import suite_config

    with Progress(quiet=quiet) as progress:
        config = suite_config(models, tags or [], seed, quick=quick)
        folder = run_config(config, overrides or [], out, jobs, scheduler, progress)
    _conclude(folder, as_json=as_json, quiet=quiet)


def resume(
    run: Annotated[Path, Argument(help="A run folder, such as runs/latest.")],
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Also run failed tasks again.")
    ] = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
) -> None:
    """Finish an interrupted run."""
    from armabench.api.run import resume_folder
    from armabench.store.folder import find_run

    folder = find_run(run)
    with Progress(quiet=quiet) as progress:
        resume_folder(folder, jobs, scheduler, progress, retry_failed=retry_failed)
    _conclude(folder, as_json=as_json, quiet=quiet)


def report(
    runs: Annotated[list[Path], Argument(help="Run folders. Several go side by side.")],
    form: Annotated[o.Format, Option("--format", case_sensitive=False)] = o.Format.table,
    forecasts: Annotated[
        bool, Option("--forecasts", help="Write a sweep's forecasts.csv too.")
    ] = False,
    pivot: Annotated[
        bool, Option("--pivot", help="A row for each cell, and a column for each model.")
    ] = False,
    figures: Annotated[
        o.Figures | None, Option(help="Write the figures in this format too.")
    ] = None,
    open_page: Annotated[bool, Option("--open", help="Open the report in a browser.")] = False,
) -> None:
    """Rebuild tables, figures and report.html from stored results, and print the summary."""
    from armabench.store.folder import find_run

    reported = report_runs([find_run(run) for run in runs], forecasts=forecasts, figures=figures)
    show_runs(reported, form, pivot=pivot)
    if open_page and reported.page:
        import webbrowser

        webbrowser.open(reported.page.as_uri())


def check(config: o.Config, overrides: o.Overrides = None) -> None:
    """Validate a config; print it resolved, with how its data is read and what it will cost."""
    from armabench.api.check import check_experiment
    from armabench.config.experiment import load_experiment

    with contextlib.redirect_stdout(sys.stderr):  # what a plug-in prints
        checked = check_experiment(load_experiment(config, overrides or []))
    say(checked.resolved)
    for line in checked.lines:  # as comments, so that the output is itself a config
        say(f"# {' '.join(line.splitlines())}", "bold")
    for line in checked.breaches:
        say(line, "red", error=True)
    raise Exit(int(bool(checked.breaches)))


def simulate(config: o.Config, output: o.Output = None, overrides: o.Overrides = None) -> None:
    """Write the series that run would use, as CSV."""
    from armabench.api.simulate import series_frames
    from armabench.report.csv_files import write_csv

    if output and output.suffix.lower() in (".xlsx", ".xls", ".parquet"):
        raise InputError(f"{output}: the output is CSV, so name it .csv")
    frames = series_frames(config, overrides or [], output)
    with output_file(output) as file:
        write_csv(frames, file)
