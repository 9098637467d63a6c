"""Results to stdout, and everything else to stderr. Users' text is never read as markup."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from armabench.analysis.digest import Digest, mismatches
from armabench.cli.options import Format
from armabench.core import formats
from armabench.core.errors import InputError
from armabench.core.formats import TextTable
from armabench.core.text import printable
from armabench.models import ADDED_MODELS

MOST_ROWS = 200


def say(text: object = "", style: str = "", *, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    if style and stream.isatty():
        from rich.console import Console

        Console(stderr=error, highlight=False, markup=False, emoji=False).print(
            printable(text), style=style
        )
    else:
        print(printable(text), file=stream)


def show_table(table: TextTable) -> None:
    text = formats.plain(table)
    if (
        not sys.stdout.isatty()
        or max(map(len, text.split("\n"))) + 2 > os.get_terminal_size().columns
    ):
        say(text)  # too wide to draw: better wrapped than cut
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, header in enumerate(table.headers):
        drawn.add_column(
            Text(printable(header)),
            justify="left" if index < table.labels else "right",
            no_wrap=True,
        )
    for row in table.rows:
        reference = row[table.labels - 1] in ADDED_MODELS
        drawn.add_row(*(Text(printable(cell)) for cell in row), style="dim" if reference else None)
    Console().print(drawn)


def nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _show_results(digests: list[Digest], form: Format) -> None:
    if form is Format.json:
        print(json.dumps(digests[0] if len(digests) == 1 else digests, indent=1))
        return
    verdicts = [f"{d['label']}: {d['verdict']}" if "label" in d else d["verdict"] for d in digests]
    if form is Format.latex:
        say(formats.latex(formats.ranked_table(digests)))
        say("\n".join(f"% {' '.join(line.split())}" for line in verdicts))
    elif form is Format.markdown:
        say(formats.markdown(formats.ranked_table(digests)))
        say("".join(f"\n{formats.markdown_text(line)}\n" for line in verdicts).rstrip())
    else:
        show_table(
            formats.ranked_table([d | {"summary": d["summary"][:MOST_ROWS]} for d in digests])
        )
        if hidden := sum(len(digest["summary"][MOST_ROWS:]) for digest in digests):
            say(f"... and {hidden:,} more rows in summary.csv")
        say()
        say("\n".join(verdicts), "bold")


def show_runs(digests: list[Digest], form: Format, page: Path, *, quiet: bool = False) -> None:
    _show_results(digests, form)
    sys.stdout.flush()
    for line in mismatches(digests):
        say(line, "yellow", error=True)
    notes = (
        line for d in digests for line in (*d["caveats"], *map(formats.cause_line, d["notes"]))
    )
    for line in () if quiet else dict.fromkeys(notes):
        say(line, "dim", error=True)
    for digest in digests:
        for cause in digest["failures"]:
            say(
                formats.cause_line(cause),
                "red" if cause["status"] == "failed" else "yellow",
                error=True,
            )
        for line in digest["broken_rules"]:
            say(line, "red", error=True)
        if digest["partial"]:
            say(
                f"To finish it: armabench resume {nearby(Path(digest['folder']))}",
                "yellow",
                error=True,
            )
    if not quiet:
        say(f"Report: {nearby(page)}", "dim", error=True)


def check_outputs(source: Path, *targets: Path | None) -> None:
    given = [target for target in targets if target]
    if len({target.resolve() for target in given}) < len(given):
        raise InputError(f"{given[0]} is named for two outputs; give each its own file")
    for target in given:
        if target.suffix.lower() in (".xlsx", ".xls", ".parquet"):
            raise InputError(f"{target}: the output is CSV, so name it .csv")
        if target.exists() and source.exists() and target.samefile(source):
            raise InputError(f"{target} is the input; write to another file")
        if target.is_dir() or not target.parent.is_dir():
            raise InputError(f"{target} cannot be written: give a file in a folder that exists")


@contextlib.contextmanager
def output_file(path: Path | None) -> Iterator[BinaryIO]:
    """Stdout, or a file that is replaced only once it is complete."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
    else:
        from armabench.report.output import Output

        with Output(path.resolve().parent).open(path.resolve().name) as file:
            yield file
