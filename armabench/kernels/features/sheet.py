"""The table that features are written to, with a row for each step that is forecast."""

from armabench.core.series import Array
from armabench.kernels.jit import hot, hot_step, plain_int

# A candidate is a possible forecast, and an error is the size of some miss, both in the series'
# units. A trait has no unit.
CANDIDATE, ERROR, TRAIT = map(plain_int, range(3))
MOST_COLUMNS = 256  # of one kind


@hot_step
def put(sheet: Array, step: int, kind: int, value: float) -> None:
    """Append a value to one row. A sheet is (steps, kinds, columns), and column 0 counts them."""
    sheet[step, kind, 0] += 1
    sheet[step, kind, int(sheet[step, kind, 0])] = value


@hot
def put_all(sheet: Array, kind: int, value: float) -> None:
    """Append a value that is the same at every step."""
    for step in range(len(sheet)):
        put(sheet, step, kind, value)
