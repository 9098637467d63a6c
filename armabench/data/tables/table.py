"""A table at its two stages: a grid of cells, and named columns."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from armabench.core.errors import InputError, suggest
from armabench.core.series import Positions
from armabench.core.settings import Settings
from armabench.data.real.observed import Account
from armabench.data.tables.codes import encode
from armabench.data.tables.kinds import Kind

SAMPLE_ROWS = 200
# A name can speak for a column, and never against it.
TIME_NAME = re.compile(
    r"(?i)(.*[ _])?(date|datetime|time|timestamp|period|year|month|quarter|week|day|datum|jahr|"
    r"monat|fecha|data|ds|t|step|index|yearweek|yearmonth|yyyy(ww|mm|mmdd)?)"
)
ID_NAME = re.compile(r"(?i)(.*[ _])?(id|series|replicate|sku|store|item|code|key|product|part)")


class Grid(NamedTuple):
    cells: pd.DataFrame  # text
    delimiter: str
    settled: Settings
    day_shift: int = 0  # of a workbook whose day numbers do not start in 1900


def plain_name(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.strip().casefold())


def folded(label: str) -> str:
    """Return one form for all the spellings that typing a label by hand gives."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


@dataclass
class Table:
    """A column holds text, or the numbers or dates that a DataFrame had."""

    body: pd.DataFrame  # columns are numbered; the index is the line
    names: dict[int, str]
    kinds: dict[int, Kind]
    account: Account = field(default_factory=Account)
    # Where a row is a series: the header's dates or step numbers, by column.
    across: pd.Series | None = None
    delimiter: str = ""
    settled: Settings = field(default_factory=dict)
    day_shift: int = 0
    is_typed: bool = False
    held_dates: frozenset[int] = frozenset()  # the columns that came as `datetime.date` objects
    categories: frozenset[int] = frozenset()  # and those that came as pandas categories
    _codes: dict[int, tuple[Positions, pd.Series]] = field(default_factory=dict)

    def named(self, key: str, wanted: list[str] | None) -> list[int]:
        found = []
        for name in wanted or []:
            exact = [i for i, have in self.names.items() if have == name]
            alike = [i for i, have in self.names.items() if plain_name(have) == plain_name(name)]
            if not (matches := exact or alike):
                raise InputError(
                    f"{key}: there is no column {name}. {suggest(name, self.names.values())}"
                )
            if len(matches) > 1:
                raise InputError(f"{key}: several columns are called {name}; rename all but one")
            found += matches
        return list(dict.fromkeys(found))

    def is_unnamed(self, column: int) -> bool:
        return self.names[column] == f"column {column + 1}"

    def codes(self, column: int) -> tuple[Positions, pd.Series]:
        """Return each row's number among the column's distinct cells, and those cells."""
        if column not in self._codes:
            self._codes[column] = encode(self.body[column])
        return self._codes[column]

    def forget_codes(self) -> None:
        self._codes.clear()

    def has_blank(self, column: int) -> bool:
        distinct = self.codes(column)[1]
        return bool(distinct.hasnans or (distinct.astype(object) == "").any())

    def sample(self, column: int) -> list[str]:
        """Return the first cells, as text."""
        cells = self.body[column].array[:SAMPLE_ROWS]
        return [
            f"{x:.0f}" if isinstance(x, float) and x.is_integer() else str(x)
            for x in cells.tolist()
        ]
