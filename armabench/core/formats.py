"""The ranked table as text: for terminals and pages, Markdown and LaTeX. Standard library only."""

import math
import re
from dataclasses import dataclass
from typing import Any

from armabench.analysis.digest import Digest
from armabench.core.text import printable

TITLES = {"excess_pct": "excess %", "rmse": "RMSE", "mae": "MAE", "mape": "MAPE %", "mase": "MASE"}
_OWN_TITLES = ("run", "model", "rank", "n", "failed", "skipped")
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {c: f"{{{c}}}" for c in "[]*"}
_LATEX |= {
    c: f"\\text{name}{{}}"
    for c, name in zip(
        "\\~^<>|", ["backslash", "asciitilde", "asciicircum", "less", "greater", "bar"], strict=True
    )
}


@dataclass(frozen=True)
class TextTable:
    headers: list[str]
    rows: list[list[str]]
    labels: int = 1  # the leading columns that hold text; the rest hold numbers


def number(value: float | None, digits: int = 3) -> str:
    """Significant digits, without an exponent where one can be avoided."""
    if value is None or math.isnan(value):
        return ""
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])  # after rounding: 0.0999 is 0.10
    return f"{value:.{max(digits - 1 - exponent, 0)}f}"


def interval(low: float | None, high: float | None, digits: int = 3) -> str:
    return f"{number(low, digits)} to {number(high, digits)}" if number(low) and high else ""


def short_keys(keys: list[str]) -> list[str]:
    """Each swept key by its last name, unless two would then look alike."""
    names = [key.rpartition(".")[2] for key in keys]
    return [
        name if names.count(name) == 1 and name not in _OWN_TITLES else key
        for key, name in zip(keys, names, strict=True)
    ]


def ranked_table(digests: list[Digest]) -> TextTable:
    """The columns that matter for these runs. summary.csv has them all."""
    rows = [row | {"run": digest.get("label")} for digest in digests for row in digest["summary"]]
    swept = list({key: None for digest in digests for key in digest["swept"]})
    ranked_by = list({metric: None for digest in digests for metric in digest["ranked_by"]})
    columns: dict[str, list[str]] = {}

    def add(title: str, cell: Any) -> None:
        if any(texts := [printable(cell(row)).replace("\n", " ") for row in rows]):
            columns[title] = texts

    for title, key in zip(
        ["run", *short_keys(swept), "model"], ["run", *swept, "model"], strict=True
    ):
        add(title, lambda row, key=key: "" if row.get(key) is None else row[key])
    labels = len(columns)
    beside = {"excess_pct": ["rmse"], "rmse": ["mape", "mase"], "mase": ["smape"]}
    for metric in dict.fromkeys([*ranked_by, *([] if swept else beside[ranked_by[0]])]):
        digits = 4 if metric in ("rmse", "mase") else 3
        add(TITLES.get(metric, "sMAPE %"), lambda row, m=metric, d=digits: number(row[m], d))
        if metric in ranked_by:
            title = "95% interval" if len(ranked_by) == 1 else f"{TITLES[metric]} interval"
            add(title, lambda row, m=metric: interval(row[f"{m}_low"], row[f"{m}_high"]))
    if ranked_by == ["mase"] and not swept:
        add("rank", lambda row: number(row["mean_rank"]))
    levels = [level for digest in digests for e in digest["evaluation"] for level in e["levels"]]
    if levels and not swept:
        key = f"coverage_{max(levels):g}"
        add(f"cover {max(levels):g}", lambda row: "" if row.get(key) is None else f"{row[key]:.1%}")
    add("fit s", lambda row: "" if row["fit_seconds"] is None else f"{row['fit_seconds']:.3f}")
    for name, usual in (("n", 1), ("failed", 0), ("skipped", 0)):
        if any(row[name] != usual for row in rows):
            add(name, lambda row, name=name: row[name])
    return TextTable(
        list(columns), [list(row) for row in zip(*columns.values(), strict=True)], labels
    )


def _padded(table: TextTable, escape: Any = str) -> list[list[str]]:
    lines = [[escape(text) for text in row] for row in (table.headers, *table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    return [
        [
            t.ljust(w) if i < table.labels else t.rjust(w)
            for i, (t, w) in enumerate(zip(line, widths, strict=True))
        ]
        for line in lines
    ]


def plain(table: TextTable) -> str:
    return "\n".join("  ".join(line).rstrip() for line in _padded(table))


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$~&]|\b_|_\b", r"\\\g<0>", printable(text))


def markdown(table: TextTable) -> str:
    header, *rows = _padded(table, markdown_text)
    dashes = ["-" * (len(title) - 1) for title in header]
    rule = [f":{line}" if i < table.labels else f"{line}:" for i, line in enumerate(dashes)]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))


def latex(table: TextTable) -> str:
    """Needs the booktabs package."""
    lines = _padded(table, lambda text: "".join(_LATEX.get(c, c) for c in text))
    header, *rows = (f"{' & '.join(line)} \\\\" for line in lines)
    align = "l" * table.labels + "r" * (len(table.headers) - table.labels)
    begin, end = f"\\begin{{tabular}}{{{align}}}", "\\end{tabular}"
    return "\n".join([begin, "\\toprule", header, "\\midrule", *rows, "\\bottomrule", end])


def cause_line(cause: dict[str, Any]) -> str:
    status = "" if cause["status"] == "ok" else f" {cause['status']}"
    tasks = f" ({cause['tasks']:,} tasks)" if cause["tasks"] > 1 else ""
    return f"{cause['model']}{status} on {cause['series']}{tasks}: {cause['message']}"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value, 2)
