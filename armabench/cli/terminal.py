"""Results to stdout, and everything else to stderr. Users' text is never read as markup."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from armabench.analysis.digest import Digest, cause_line, mismatches
from armabench.analysis.ranking import headline_table
from armabench.analysis.suite.leaderboard import in_brief, profile
from armabench.api.report import Reported
from armabench.cli.options import Format
from armabench.core import formats
from armabench.core.files import open_output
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


def say_json(text: str) -> None:
    """Print JSON in ASCII, since `say` would write control characters in a way that JSON does not
    allow.
    """
    print(json.dumps(json.loads(text)))


def _draw(table: TextTable) -> None:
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
    for i, row in enumerate(table.rows):
        cells = (
            Text(f"{printable(cell)} *", "bold")
            if (i, j) in table.marked
            else Text(printable(cell))
            for j, cell in enumerate(row)
        )
        drawn.add_row(*cells, style="dim" if row[table.labels - 1] in ADDED_MODELS else None)
    Console().print(drawn)


def show_table(table: TextTable) -> None:
    text = formats.plain(table)
    if (
        sys.stdout.isatty()
        and max(map(len, text.split("\n"))) + 2 <= os.get_terminal_size().columns
    ):
        _draw(table)
    else:
        say(text)  # too wide to draw: better wrapped than cut
    if (table.total or 0) > len(table.rows):
        say(f"... and {(table.total or 0) - len(table.rows):,} more rows")


def nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _show_results(reported: Reported, form: Format, *, pivot: bool) -> None:
    digests, differences = reported.digests, reported.differences
    if form is Format.json:
        print(json.dumps(digests[0] if len(digests) == 1 else digests, indent=1))
        return
    verdicts = [f"{d['label']}: {d['verdict']}" if "label" in d else d["verdict"] for d in digests]
    table = headline_table(digests, MOST_ROWS if form is Format.table else None, pivot=pivot)
    lead, moves = (
        (differences.lead, [differences.moves] * bool(differences.moves.rows))
        if differences
        else ([], [])
    )
    if table.measure and form is not Format.latex:  # which has it in the table's head
        verdicts.insert(0, f"The table gives each model's {table.measure}.")
    if form is Format.latex:
        say(
            "".join(f"% {' '.join(line.split())}\n" for line in lead)
            + "\n\n".join(map(formats.latex, [*moves, table]))
        )
        say("\n".join(f"% {' '.join(line.split())}" for line in verdicts))
    elif form is Format.markdown:
        say(
            "\n\n".join(
                [
                    *map(formats.markdown_text, lead),
                    *map(formats.markdown, [*moves, table]),
                    *map(formats.markdown_text, verdicts),
                ]
            )
        )
    else:
        if lead:
            say("\n".join(lead) + "\n", "bold")
        suite = [] if pivot or digests[1:] else digests[0].get("suite", [])
        for shown in (*moves, table, *([profile(suite, models=in_brief(suite))] if suite else [])):
            show_table(shown)
            say()
        say("\n".join(verdicts), "bold")


def _trouble(digest: Digest) -> Iterator[tuple[str, str]]:
    """Yield a line for each thing that went wrong in a run, with its style."""
    for cause in digest["failures"]:
        yield cause_line(cause), "red" if cause["status"] == "failed" else "yellow"
    for line in digest["broken_rules"]:
        yield line, "red"
    if digest["partial"]:
        yield f"To finish it: armabench resume {nearby(Path(digest['folder']))}", "yellow"


def _show_trouble(digests: list[Digest]) -> None:
    """Print each line of trouble once; where runs are side by side, after the labels of those that
    it is about.
    """
    labels: dict[tuple[str, str], list[str]] = {}
    for digest in digests:
        for trouble in dict.fromkeys(_trouble(digest)):
            labels.setdefault(trouble, []).extend([digest["label"]] if "label" in digest else [])
    for (line, style), runs in labels.items():
        say(f"{', '.join(runs)}: {line}" if runs else line, style, error=True)


def show_runs(
    reported: Reported, form: Format, *, pivot: bool = False, quiet: bool = False
) -> None:
    _show_results(reported, form, pivot=pivot)
    sys.stdout.flush()
    for line in mismatches(reported.digests):
        say(line, "yellow", error=True)
    notes = (
        line for d in reported.digests for line in (*d["caveats"], *map(cause_line, d["notes"]))
    )
    for line in () if quiet else dict.fromkeys(notes):
        say(line, "dim", error=True)
    _show_trouble(reported.digests)
    if reported.page and not quiet:
        say(f"Report: {nearby(reported.page)}", "dim", error=True)


def output_file(path: Path | None) -> contextlib.AbstractContextManager[BinaryIO]:
    """Open stdout, or a file that is replaced only once it is complete."""
    return (
        contextlib.nullcontext(sys.stdout.buffer)
        if path is None or str(path) == "-"
        else open_output(path)
    )
