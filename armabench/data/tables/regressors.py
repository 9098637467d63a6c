"""`known` and `past` columns as numbers. A category becomes a 0-or-1 column for each label."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from armabench.core import limits
from armabench.core.errors import InputError
from armabench.core.series import Array
from armabench.data.tables.codes import encode
from armabench.data.tables.kinds import Kind, is_missing
from armabench.data.tables.time_columns import as_text

YES, NO = (
    {"true", "yes", "y", "t", "on", "1", "wahr", "ja"},
    {"false", "no", "n", "f", "off", "0", "falsch", "nein"},
)
ALL_BUT_EQUAL = 0.9995  # a correlation with the target that no real driver has


def _labels(name: str, cells: pd.Series, given_as_category: bool) -> dict[str, Array]:
    codes, distinct = encode(as_text(cells))
    texts = [" ".join(text.split()) for text in distinct.tolist()]
    words = {text.lower() for text in texts if not is_missing(text)}
    if words <= YES | NO and words & NO:
        flags = [np.nan if is_missing(text) else float(text.lower() in YES) for text in texts]
        return {name: np.array(flags)[codes]}
    labels = sorted({text.casefold(): text for text in reversed(texts) if text}.values())
    if len(labels) > limits.REGRESSORS:
        raise InputError(
            f"{name} has {len(labels):,} labels, over the limit of {limits.REGRESSORS:,} "
            "regressors; group them, or leave it out"
        )
    # A blank says "none of these": the days without a promotion, or without an event.
    matches = {
        label: np.array([t.casefold() == label.casefold() for t in texts], float)
        for label in labels
    }
    if len(labels) == 1 and not given_as_category:
        return {name: matches[labels[0]][codes]}
    return {f"{name}={label}": match[codes] for label, match in matches.items()}


def read_regressor(
    name: str,
    parts: list[pd.Series],
    kind: Kind,
    numbers: Callable[[pd.Series], Array],
    *,
    is_id: bool,
) -> dict[str, Array]:
    """`parts` are the column in the data, and in the file of future values if there is one."""
    if kind is Kind.DATE:
        raise InputError(f"{name} holds dates; a regressor is a number, true or false, or a label")
    if kind is Kind.TEXT or is_id:
        return _labels(name, pd.concat([as_text(part) for part in parts]), is_id)
    return {
        name: numbers(parts[0]) if len(parts) == 1 else np.concatenate([numbers(p) for p in parts])
    }


def copies_target(column: Array, values: Array) -> bool:
    both = slice(max(len(values) - 50_000, 0), len(values))
    x, y = column[both], values[both]
    x, y = x[seen := ~np.isnan(x + y)], y[seen]
    if len(x) < 10 or not (np.ptp(np.diff(x)) and np.ptp(np.diff(y))):
        return False
    return bool(
        abs(np.corrcoef(x, y)[0, 1]) > ALL_BUT_EQUAL
        and abs(np.corrcoef(np.diff(x), np.diff(y))[0, 1]) > 0.9
    )
