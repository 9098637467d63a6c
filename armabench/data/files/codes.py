"""Numbering the distinct texts of a column, quickly for the two shapes that large files have."""

import numpy as np
import pandas as pd

from armabench.core.contract import Positions

GLANCE = 1000


def encode(column: pd.Series) -> tuple[Positions, pd.Series]:
    """Each row's number, and the distinct texts in their order of appearance."""
    cells, head = column.array, column.array[:GLANCE]
    if len(cells) > GLANCE and 10 * np.count_nonzero(head[1:] != head[:-1]) < GLANCE:  # runs of ids
        starts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
        codes, distinct = pd.factorize(cells.take(starts))
        return np.repeat(codes, np.diff(starts, append=len(cells))), pd.Series(distinct)
    if len(cells) > GLANCE and (head[1:] > head[:-1]).all() and (cells[1:] > cells[:-1]).all():
        return np.arange(len(cells)), pd.Series(cells)  # rising dates, which never repeat
    codes, distinct = pd.factorize(cells)
    return codes, pd.Series(distinct)
