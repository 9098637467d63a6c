"""The `armabench` command. Exit status: 0 done, 1 a failure, 2 bad input, 130 interrupted."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from armabench.cli import data_files, experiments, listings
from armabench.cli.terminal import say
from armabench.core.errors import ArmabenchError, InputError
from armabench.core.version import __version__

COLLECT_AFTER = 200_000  # new objects

app = typer.Typer(
    help="Forecasting experiments from YAML files. Start with: armabench init ar1",
    no_args_is_help=True,
    rich_markup_mode=None,  # rich help takes longer to import than all the rest
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.command()(experiments.run)
app.command("sweep", help="Run every cell of a config's sweep grid.")(experiments.run)
for command in (
    experiments.suite,
    experiments.resume,
    experiments.report,
    experiments.check,
    experiments.simulate,
    data_files.forecast,
    data_files.score,
    data_files.diagnose,
    listings.init,
    listings.models,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"armabench {__version__}")
        raise typer.Exit


@app.callback()
def _before(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    # Collecting garbage while the libraries load, and again at exit, costs a fifth of a short job.
    gc.set_threshold(COLLECT_AFTER)
    atexit.register(gc.freeze)
    for name in ("stdout", "stderr"):  # closed, as by >&-
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    encoding = None if sys.stdout.isatty() else "utf-8"  # what is piped is data: lose none of it
    sys.stdout.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="armabench")
    except (ArmabenchError, OSError) as error:
        say(error, "red", error=True)
        sys.exit(2 if isinstance(error, InputError | PermissionError) else 1)
    except MemoryError:
        say(
            "Out of memory. Use less data or a smaller grid, or free some memory.",
            "red",
            error=True,
        )
        sys.exit(1)
