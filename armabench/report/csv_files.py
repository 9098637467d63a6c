"""Frames as CSV that a spreadsheet opens without running anything."""

from collections.abc import Iterable
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Mark text that a spreadsheet would take for a formula, by a leading apostrophe."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_timestamp(column.type) and column.type.tz:
        distinct = column.unique()
        texts = pa.array([time.isoformat(" ") for time in distinct.to_pandas()], pa.string())
        return texts.take(pc.index_in(column, distinct))
    if pa.types.is_timestamp(column.type):
        for coarser in (pa.date32(), pa.timestamp("s")):
            coarse = column.cast(coarser, safe=False)
            if coarse.cast(column.type).equals(column):
                return coarse
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    distinct = column.unique()
    risky = pc.and_not(
        pc.match_substring_regex(distinct, r"^[=+\-@\t\r]"),
        pc.match_substring_regex(distinct, _NUMBER),
    )
    if pc.any(risky).as_py():
        marked = pc.utf8_replace_slice(column, 0, 0, "'")
        column = pc.if_else(pc.is_in(column, distinct.filter(risky)), marked, column)
    # Other control characters have no place in a name, and could drive a terminal.
    if pc.any(pc.match_substring_regex(distinct, _CONTROL)).as_py():
        column = pc.replace_substring_regex(column, _CONTROL, "\ufffd")
    return column


def _needs_quotes(table: pa.Table) -> bool:
    texts = (c.unique() for c in table.columns if c.type in (pa.string(), pa.large_string()))
    return any(pc.any(pc.match_substring_regex(text, r'[",;\t\n]')).as_py() for text in texts)


def write_csv(frames: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    for index, frame in enumerate(frames):
        if index == 0:
            names = _as_text(pa.chunked_array([list(frame.columns)])).to_pylist()
            file.write(
                pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode()
            )
        if isinstance(frame.dtypes.get("time"), pd.PeriodDtype):
            frame = frame.assign(time=frame["time"].dt.to_timestamp())
        table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
        table = pa.table([_as_text(column) for column in table.columns], names=table.column_names)
        style = "needed" if _needs_quotes(table) else "none"
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style=style))
