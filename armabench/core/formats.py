"""Numbers and tables as text, for terminals, pages, Markdown and LaTeX. Standard library only."""

import html
import json
import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

from armabench.core.text import printable
from armabench.core.typesetting import Entry, typeset


@dataclass(frozen=True)
class TextTable:
    headers: list[str]
    rows: list[list[str]]
    labels: int = 1  # the leading columns that hold text; the rest hold numbers
    marked: set[tuple[int, int]] = field(default_factory=set)  # the winners, by row and column
    total: int | None = None  # rows in all, if these are only the first
    measure: str = ""  # what the numbers are, where the headers do not say
    intervals: dict[tuple[int, int], str] = field(default_factory=dict)  # 95%, shown in LaTeX
    marks: str = "The winners"  # what the marked cells are


def without_figures(note: str) -> str:
    """Return what a note has in common with those that differ only in their numbers."""
    return re.sub(r"-?\d[\d.,]*(e[-+]?\d+)?", "0", note)


def number(value: float | None, digits: int = 3) -> str:
    """Write a number to its significant digits, without an exponent where one can be avoided."""
    if value is None or math.isnan(value):
        return ""
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])  # after rounding: 0.0999 is 0.10
    return f"{value:.{max(digits - 1 - exponent, 0)}f}"


def interval(low: float | None, high: float | None, digits: int = 3) -> str:
    return f"{number(low, digits)} to {number(high, digits)}" if number(low) and high else ""


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value, 2)


def percent(share: float) -> str:
    """Write a gain or a loss in whole percent, unless that would round it to 0 or 100."""
    size = abs(100 * share)
    return (
        f"{size:.0f}%"
        if 1 <= size < 99.5 or size > 100
        else f"{size:.2g}%"
        if size < 1
        else f"{size:.1f}%"
    )


def setting_text(value: object) -> str:
    """Write a setting as it would be typed in YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {setting_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(setting_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def _width(text: str) -> int:
    return (
        len(text)
        if text.isascii()
        else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
    )


def _padded(table: TextTable, escape: Callable[[str], str], mark: str) -> list[list[str]]:
    lines = [[escape(text) for text in row] for row in (table.headers, *table.rows)]
    for row, column in table.marked:
        lines[row + 1][column] = mark.replace("@", lines[row + 1][column])
    widths = [max(3, *map(_width, column)) for column in zip(*lines, strict=True)]

    def pad(text: str, column: int) -> str:
        space = " " * (widths[column] - _width(text))
        return text + space if column < table.labels else space + text

    return [[pad(text, column) for column, text in enumerate(line)] for line in lines]


def plain(table: TextTable) -> str:
    return "\n".join("  ".join(line).rstrip() for line in _padded(table, printable, "@ *"))


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$~&]|\b_|_\b", r"\\\g<0>", printable(text))


def markdown(table: TextTable) -> str:
    header, *rows = _padded(table, markdown_text, "**@**")
    dashes = ["-" * (len(title) - 1) for title in header]
    rule = [f":{line}" if i < table.labels else f"{line}:" for i, line in enumerate(dashes)]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))


def latex(table: TextTable) -> str:
    """Write a table in LaTeX that fits an article's page, for the booktabs package."""
    rows = [
        [
            Entry(text, (row, column) in table.marked, table.intervals.get((row, column), ""))
            for column, text in enumerate(line)
        ]
        for row, line in enumerate([table.headers, *table.rows], -1)
    ]
    notes = ["Brackets hold 95% intervals."] * bool(table.intervals)
    notes += [f"{table.marks} are in bold."] * bool(table.marked)
    return typeset(rows, table.labels, table.measure, " ".join(notes))


def html_table(table: TextTable) -> str:
    """Write a table in plain HTML, which a notebook styles."""

    def cell(tag: str, text: str, row: int, column: int) -> str:
        text = html.escape(text)
        text = f"<strong>{text}</strong>" if (row, column) in table.marked else text
        side = "left" if column < table.labels else "right"
        return f'<{tag} style="text-align: {side}">{text}</{tag}>'

    lines = [("th", table.headers), *(("td", row) for row in table.rows)]
    rows = (
        "".join(cell(tag, text, i - 1, j) for j, text in enumerate(line))
        for i, (tag, line) in enumerate(lines)
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
