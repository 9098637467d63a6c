"""A column of numbers, read as a whole: one decimal mark must fit every cell."""

import contextlib

import numpy as np
import pandas as pd
import pyarrow as pa

from armabench.core.series import Array
from armabench.data.tables.kinds import (
    DECORATION,
    MISSING,
    NO_STORED_VALUE,
    TEXT,
    TWO_NUMBERS,
    UNCALCULATED,
    LineError,
)
from armabench.data.tables.spelling import FOOTNOTE

OTHER_MARK = {".": ",", ",": "."}
LARGEST = 1e100  # squares and their sums must stay finite


def _pattern(decimal: str) -> str:
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})"
    return rf"[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?"


def _cast(cells: pd.Series) -> Array:
    return np.asarray(pa.array(cells).cast(pa.float64()), dtype=float)


def _decimal_mark(bare: pd.Series, prefers: str | None) -> str:
    """Choose the decimal mark. `prefers` is the mark that the rest of the file suggests, if any."""
    fits = {mark: int(bare.str.fullmatch(_pattern(mark)).sum()) for mark in ".,"}
    if fits["."] != fits[","]:
        return max(fits, key=lambda mark: fits[mark])
    marked = bare[bare.str.fullmatch(r"[-+]?\d+[.,]\d{3}")]
    if marked.empty:
        return prefers or "."
    mark = marked.iloc[0][-4]
    if prefers == "." or (prefers or ".") == mark:
        return prefers or "."
    raise LineError(
        marked.index[0],
        f'{marked.iloc[0]} can be read in two ways. Set decimal to "{mark}" if the "{mark}" starts '
        f'the decimals, or to "{OTHER_MARK[mark]}" if it groups thousands',
    )


def likely_mark(delimiter: str, date_formats: tuple[str, ...]) -> str | None:
    """Return the decimal mark that a file's other habits suggest."""
    if delimiter == ",":
        return "."
    dotted = any("%d.%m" in spec for spec in date_formats)
    return "," if delimiter == ";" or (delimiter and dotted) else None


def read_numbers(
    cells: pd.Series, decimal: str | None, prefers: str | None, missing: list[str]
) -> tuple[Array, str]:
    """Return the values, with NaN where one is missing, and the decimal mark."""
    if pd.api.types.is_numeric_dtype(cells) and not missing:
        values = cells.to_numpy(float, na_value=np.nan)
        if not (np.abs(values) > LARGEST).any():
            return values, "."
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(TEXT).fillna("").str.removesuffix(".0")
    if (decimal or prefers) != "," and not missing:
        with contextlib.suppress(pa.ArrowInvalid):  # the usual case: nothing but plain numbers
            if (np.abs(values := _cast(cells)) <= LARGEST).all():
                return values, "."
    absent = cells.str.lower().isin([*MISSING, *(word.lower() for word in missing)]).to_numpy(bool)
    present = cells[~absent] if absent.any() else cells
    numbers = None
    if (decimal or prefers) != ",":
        with contextlib.suppress(pa.ArrowInvalid):
            numbers, decimal = _cast(present), "."
    if numbers is None:
        bare = present.str.strip().str.replace(f"{DECORATION}|{FOOTNOTE}", "", regex=True)
        bare = bare.str.replace("\N{MINUS SIGN}", "-").str.replace("\N{EN DASH}", "-")
        bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
        bare = bare.str.replace(r"^(.*\d)-$", r"-\1", regex=True)
        decimal = decimal or _decimal_mark(bare, prefers)
        valid = bare.str.fullmatch(_pattern(decimal))
        valid &= ~present.str.contains(TWO_NUMBERS).to_numpy(bool)
        plain = bare.where(valid, "inf").str.replace(OTHER_MARK[decimal], "").str.replace(",", ".")
        numbers = _cast(plain)
    if (bad := np.abs(numbers) > LARGEST).any():
        row = int(bad.argmax())
        if present.iloc[row] == UNCALCULATED:
            raise LineError(present.index[row], NO_STORED_VALUE)
        why = f"beyond {LARGEST:g}" if np.isfinite(numbers[row]) else f'decimal mark "{decimal}"'
        raise LineError(
            present.index[row],
            f'"{present.iloc[row][:60]}" is not a usable number ({why}). '
            "Correct it, or list it under missing if it stands for no value",
        )
    values = np.full(len(cells), np.nan)
    values[~absent] = numbers
    return values, decimal or "."
