"""The arguments that several commands share."""

import enum
import inspect
from collections.abc import Callable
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

# The keys of a data file, each with its type, what stands for its value, and its help.
_DATA_FLAGS: dict[str, tuple[object, str, str]] = {
    "time": (list[str], "COLUMN", 'The column of dates; "" for none.'),
    "value": (list[str], "COLUMN", "A column of values. Repeatable."),
    "id": (list[str], "COLUMN", 'The column naming each series; "" for none. Repeatable.'),
    "known": (list[str], "COLUMN", "A regressor known ahead, such as a price. Repeatable."),
    "past": (list[str], "COLUMN", "A regressor known only up to the origin. Repeatable."),
    "holidays": (str, "CODE", "A country or region, such as US or AU-VIC."),
    "dated_by": (str, "END", "start or end: which end of its week or month a date names."),
    "timezone": (str, "ZONE", "The clock that seasons follow, such as Europe/Berlin."),
    "period": (list[float], "STEPS", "Steps in a season; by default from the dates. Repeatable."),
    "gaps": (str, "RULE", "An absent date is missing, or zero; close skips it."),
    "align": (str, "RULE", "dates: series share their origin. ends: each has its own."),
    "non_negative": (bool, "", "Never go below 0; by default, if the series never did."),
    "start": (str, "DATE", "The first date to keep."),
    "end": (str, "DATE", "The last date to keep."),
    "date_format": (str, "FORMAT", "Such as %d/%m/%Y."),
    "decimal": (str, "MARK", "The decimal mark: . or ,"),
    "encoding": (str, "NAME", "Such as cp1251."),
    "missing": (list[str], "WORD", "A word that means no value. Repeatable."),
    "sheet": (str, "NAME", "A sheet's name, or its number from 1."),
    "repeats": (str, "RULE", "Merge repeated dates: sum, mean or last."),
}


def with_data_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each data key.

    Typer reads flags from a signature, so these take the place of `**data_keys`.
    """
    signature, flags = inspect.signature(command), []
    for key, (kind, metavar, text) in _DATA_FLAGS.items():
        name = "--" + key.replace("_", "-")
        option = Option(
            f"{name}/--no-{name[2:]}" if kind is bool else name,
            metavar=metavar or None,
            help=text,
            show_default=False,
        )
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        flags.append(
            inspect.Parameter(
                key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    own = list(signature.parameters.values())[:-1]
    command.__signature__ = signature.replace(parameters=[*own, *flags])  # type: ignore[attr-defined]
    return command


class Figures(enum.StrEnum):
    pdf = "pdf"
    svg = "svg"


class Format(enum.StrEnum):
    table = "table"
    markdown = "markdown"
    latex = "latex"
    json = "json"
