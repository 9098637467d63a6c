"""`known` and `past` columns as numbers. A category becomes a 0-or-1 column for each label."""

from collections import defaultdict

import numpy as np
import pandas as pd

from armabench.core import limits
from armabench.core.errors import InputError
from armabench.core.gaps import observed
from armabench.core.series import Array, Mask, Positions
from armabench.data.tables.codes import encode
from armabench.data.tables.kinds import Kind, is_missing, kind_of
from armabench.data.tables.table import Table, folded

YES = {"true", "yes", "y", "t", "on", "1", "1.0", "wahr", "ja"}
NO = {"false", "no", "n", "f", "off", "0", "0.0", "falsch", "nein"}
ALL_BUT_EQUAL = 0.9995  # a correlation with the target that no real driver has


def holds_labels(table: Table, column: int) -> bool:
    """Tell whether a column holds words; or words beside one number that means none of them, as in
    0, a, b.
    """
    if table.kinds[column] is Kind.DATE:
        name = table.names[column]
        raise InputError(f"{name} holds dates; a regressor is a number, true or false, or a label")
    if table.kinds[column] is Kind.TEXT or column in table.categories:
        return True
    if not isinstance(table.body[column].dtype, pd.StringDtype):
        return False
    if len({text for text in table.sample(column) if kind_of(text) is Kind.NUMBER}) > 1:
        return False
    kinds = list(map(kind_of, table.codes(column)[1].iloc[:1000].tolist()))
    return kinds.count(Kind.NUMBER) <= 1 and Kind.TEXT in kinds


def words_as_digits(cells: pd.Series) -> pd.Series:
    """Spell yes and no as 1 and 0, since a flag's later rows often come from another program."""
    if not isinstance(cells.dtype, pd.StringDtype):
        return cells
    words = cells.str.lower()
    return cells.mask(words.isin(YES), "1").mask(words.isin(NO), "0")


def read_labels(name: str, cells: pd.Series, valued: Mask) -> dict[str, Array]:
    """Turn a column of labels into a flag for each.

    `valued` marks the rows that have a value of the target.
    """
    codes, distinct = encode(cells)
    texts = [" ".join(text.split()) for text in distinct.tolist()]
    words = {text.lower() for text in texts if not is_missing(text)}
    if words <= YES | NO and words & NO:
        flags = [np.nan if is_missing(text) else float(text.lower() in YES) for text in texts]
        return {name: np.array(flags)[codes]}
    labels = sorted({folded(text): text for text in reversed(texts) if folded(text)}.values())
    if len(labels) > limits.REGRESSORS:
        raise InputError(
            f"{name} has {len(labels):,} labels, over the limit of {limits.REGRESSORS:,} "
            "regressors; group them, or leave it out"
        )
    # A blank says "none of these", as on days without an event, if the past has blanks too.
    plain = np.array(list(map(folded, texts)))
    blank = plain == ""
    unknown = blank & (not blank[codes[valued]].any())
    columns = {
        f"{name}={label}": np.where(unknown, np.nan, plain == folded(label))[codes]
        for label in labels
    }
    return {name: columns.popitem()[1]} if len(columns) == 1 else columns


def ticks_as_flags(column: Array, valued: Mask) -> Array:
    """Read a column of nothing but 1 and blanks as a flag, which is 0 on the blank rows."""
    blank = np.isnan(column)
    ticked = blank[valued].any() and not blank.all() and (column[~blank] == 1).all()
    return np.where(blank, 0.0, column) if ticked else column


def usual_flags(columns: dict[str, Array], series: Positions) -> dict[str, float]:
    """Return the commonest value of each flag or category that changes within a series.

    A date without sales has no row. Were its regressors unlike those of ordinary rows, a backtest
    would read the zero from them.
    """
    shares, within = defaultdict[str, dict[str, float]](dict), series[1:] == series[:-1]
    changing = set()
    for name, column in columns.items():
        seen, source = observed(column), name.partition("=")[0]
        if len(seen) and ((seen == 0) | (seen == 1)).all():
            shares[source][name] = float(seen.mean())
            if (np.abs(np.diff(column))[within] > 0).any():
                changing.add(source)
    usual: dict[str, float] = {}
    for labels in (shares[source] for source in changing):
        commonest = max(labels, key=labels.__getitem__)
        beats_blank = labels[commonest] > 1 - sum(labels.values())
        usual |= {name: float(beats_blank and name == commonest) for name in labels}
    return usual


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
