"""What one cell looks like, how many there may be, and errors that point at a line."""

import contextlib
import enum
import functools
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from armabench.core import limits
from armabench.core.errors import InputError
from armabench.core.series import Mask
from armabench.data.tables.spelling import looks_like_date

TEXT = pd.StringDtype("pyarrow")  # the same in pandas 2 and 3
UNCALCULATED = "=(a formula without a stored value)"
NO_STORED_VALUE = "a formula has no stored value. Open the workbook in a spreadsheet, and save it"
MISSING = frozenset({
    "", ".", "..", "...", "…", "-", "--", "---", "----",
    "\N{EN DASH}", "\N{EM DASH}", ":", "?", "na", "n/a",
    "n.a.", "nan", "null", "none", "nil", "missing", "<na>", "#n/a", "#nv", "#na", "\\n", "**",
    "***", "****", "*****", "nat",
})  # fmt: skip
# Currency, percent signs and the spaces or apostrophes that group thousands.
DECORATION = "[$€£¥₹%'\N{RIGHT SINGLE QUOTATION MARK} \u00a0\u202f]|^[A-Z]{3} | [A-Z]{3}$"
# A space between digits groups thousands, or else it parts two numbers.
TWO_NUMBERS = r"\d  +\d|\d (?:\d\d?(?:[^\d ]|$)|\d{4})|\d{4} \d"
EXTRA_CELLS = (
    "the row has more cells than the header. Put quotes around a value that holds the separator, "
    "or remove the extra cell"
)


class LineError(InputError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@contextlib.contextmanager
def naming(source: str, *, rows: bool) -> Iterator[None]:
    """Put the table's name, and the line, before any message. A DataFrame has rows from 0."""
    try:
        yield
    except InputError as error:
        place, message = "", str(error)
        if isinstance(error, LineError):
            place = f", row {error.line}" if rows else f":{error.line}"
        raise InputError(
            f"{source}{place}: {message.replace('of line', 'of row') if rows else message}"
        ) from error


class Kind(enum.Enum):
    EMPTY = enum.auto()
    MISSING = enum.auto()
    NUMBER = enum.auto()
    DATE = enum.auto()
    TEXT = enum.auto()


@functools.lru_cache(maxsize=4096)
def kind_of(text: str) -> Kind:
    if text.lower() in MISSING:
        return Kind.MISSING if text else Kind.EMPTY
    if text == UNCALCULATED:
        return Kind.NUMBER
    if looks_like_date(text):
        return Kind.DATE
    bare = re.sub(DECORATION, "", text)
    is_number = re.fullmatch(r"[-+\N{MINUS SIGN}(]?[.,]?\d[\d.,]*([eE][-+]?\d+)?[-)]?", bare)
    return Kind.NUMBER if is_number and not re.search(TWO_NUMBERS, text) else Kind.TEXT


def usual_kind(kinds: list[Kind]) -> Kind:
    telling: list[Kind] = [kind for kind in kinds if kind not in (Kind.EMPTY, Kind.MISSING)]
    if not telling:
        return Kind.MISSING
    return max((Kind.DATE, Kind.NUMBER, Kind.TEXT), key=telling.count)


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def holds(column: pd.Series, text: str) -> Mask:
    return np.asarray((column.array == text).to_numpy(bool, na_value=False))


def check_size(rows: int, columns: int) -> None:
    if rows > limits.FILE_ROWS or rows * columns > limits.FILE_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns are over the limit of {limits.FILE_ROWS:,} rows "
            f"and {limits.FILE_CELLS:,} cells; split the file, or drop columns"
        )


def check_bytes(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(f"{size:,} bytes are over the limit of {limits.FILE_BYTES:,}; split it")
