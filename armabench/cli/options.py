"""The arguments that several commands share."""

import enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Config = Annotated[Path, Argument(help="A YAML config. `armabench init` lists examples.")]
Overrides = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY=VALUE", help="Replace a config value, as in data.T=500. Repeatable."
    ),
]
Out = Annotated[Path, Option(metavar="DIR", help="Where run folders go.")]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", min=1, help="Worker processes.", show_default="all cores")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="No progress and no notes.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="In place of stdout.")
]

# The keys of a data file.
Time = Annotated[list[str] | None, Option(metavar="COLUMN", help="The column of dates.")]
Value = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="A column of values. Repeatable."),
]
Id = Annotated[
    list[str] | None,
    Option("--id", metavar="COLUMN", help="The column naming each series."),
]
Period = Annotated[
    int | None,
    Option(help="Steps in a season.", show_default="from the dates"),
]
Start = Annotated[str | None, Option(metavar="DATE", help="The first date to keep.")]
End = Annotated[str | None, Option(metavar="DATE", help="The last date to keep.")]
DateFormat = Annotated[str | None, Option(help="Such as %d/%m/%Y.")]
Decimal = Annotated[str | None, Option(help="The decimal mark: . or ,")]
Encoding = Annotated[str | None, Option(help="Such as cp1251.")]
Missing = Annotated[list[str] | None, Option(help="A word that means no value. Repeatable.")]
Sheet = Annotated[str | None, Option(help="A sheet's name, or its number from 1.")]
Repeats = Annotated[str | None, Option(help="Merge repeated dates: sum, mean or last.")]
Gaps = Annotated[str | None, Option(help="close takes the rows as consecutive.")]

FILE_KEYS = (
    "time", "value", "id", "period", "start", "end", "date_format", "decimal", "encoding",
    "missing", "sheet", "repeats", "gaps",
)  # fmt: skip


class Format(enum.StrEnum):
    table = "table"
    markdown = "markdown"
    latex = "latex"
    json = "json"
