"""What `FastArima` is given, checked and turned into arrays."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from armabench.config.python_objects import is_frame
from armabench.core import limits
from armabench.core.errors import InputError, listing
from armabench.core.series import Array
from armabench.data.real.observed import Loaded
from armabench.data.real.sources import FRAME, DataFile
from armabench.data.tables.spelling import looks_like_date

Values: TypeAlias = ArrayLike | pd.Series
Table: TypeAlias = ArrayLike | pd.DataFrame | pd.Series


def checked_levels(given: float | Sequence[float]) -> tuple[float, ...]:
    levels = tuple(given) if isinstance(given, Iterable) else (given,)
    if not all(1 <= level < 100 for level in levels):
        raise InputError(f"levels are percentages from 1 to below 100, not {given}")
    return levels


def as_numbers(y: Values, name: str = "the series") -> Array:
    try:
        given = y.to_numpy(float, na_value=np.nan) if isinstance(y, pd.Series) else y
        values = np.array(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers, with NaN for gaps ({error})") from None
    if values.ndim != 1 or np.isinf(values).any():
        raise InputError(f"{name} must have one dimension, and no infinite value")
    if isinstance(y, np.ma.MaskedArray):
        values[y.mask] = np.nan
    return values


def as_regressors(
    X: Table | None, rows: int, names: Sequence[str] | None = None
) -> dict[str, Array]:
    """Read regressors by position. With `names`, the columns must be those that were fitted."""
    if X is None:
        if names:
            raise InputError(
                f"the model has regressors, so give X with {listing(names)} for these steps"
            )
        return {}
    from armabench.data.tables.frames import as_pandas

    X = as_pandas(X) if is_frame(X) else X
    frame = pd.DataFrame(X)
    is_named = isinstance(X, pd.DataFrame) or getattr(X, "name", None) is not None
    titles = (
        list(map(str, frame.columns))
        if is_named
        else list(names or [f"x{i + 1}" for i in range(frame.shape[1])])
    )
    if names is not None and (frame.shape[1] != len(names) or set(titles) != set(names)):
        raise InputError(f"X must have the columns that were fitted: {listing(names) or 'none'}")
    if len(frame) < rows or (names is None and len(frame) > rows):
        raise InputError(f"X has {len(frame):,} rows, and needs {rows:,}: one for each step")
    return {
        name: as_numbers(column, f"X's {name}")[:rows]
        for name, (_, column) in zip(titles, frame.items(), strict=True)
    }


def on_calendar(
    y: pd.Series, known: dict[str, Array], periods: list[float] | None
) -> Loaded | None:
    """Put values with a date index in order and on their calendar, as any table's are."""
    from armabench.data.loading import load

    is_dated = isinstance(y.index, pd.DatetimeIndex | pd.PeriodIndex)
    if not len(y) or not (
        is_dated or (y.index.dtype.kind in "OTU" and looks_like_date(str(y.index[0])))
    ):
        return None
    if not y.index.is_unique or y.index.hasnans:
        raise InputError("the index repeats or lacks a date; keep one value for each")
    frame = pd.DataFrame({"(time)": y.index, "(y)": as_numbers(y), **known})
    keys = DataFile(
        path=f"{FRAME}1>",
        time=["(time)"],
        value=["(y)"],
        id=[],
        known=list(known) or None,
        period=periods,
    )
    try:
        return load(keys, frame, ask=False)
    except InputError as error:
        problem = str(error).partition(": ")[2].partition(". ")[0]
        raise InputError(f"{problem}. Pass y.to_numpy() to ignore the dates") from None


def checked_horizon(horizon: int) -> int:
    if not (horizon == int(horizon) and 1 <= horizon <= limits.HORIZON):
        raise InputError(
            f"horizon must be a whole number from 1 to {limits.HORIZON:,}, not {horizon}"
        )
    return int(horizon)
