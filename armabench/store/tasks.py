"""A record's tasks and their series, as the runner reads them."""

import itertools
from collections.abc import Iterator
from functools import cached_property

from armabench.store.conventions import BY_FIRST_FORMAT, Conventions
from armabench.store.record import Record
from armabench.store.rows import Drawn, SeriesRow, TaskRow

PAGE = 1024
_PENDING = (
    "SELECT * FROM tasks WHERE id > ? AND id NOT IN (SELECT task FROM outcomes) ORDER BY id LIMIT ?"
)


class StoredTasks(Record):
    """A record in the present format."""

    @cached_property
    def conventions(self) -> Conventions:
        first_format = int(self._value("SELECT value FROM meta WHERE key = 'first_format'"))
        return BY_FIRST_FORMAT.get(first_format, Conventions())

    def pending(self) -> Iterator[list[TaskRow]]:
        """Yield the unfinished tasks, batch by batch."""

        def tasks() -> Iterator[TaskRow]:
            last = -1
            while page := self._rows(_PENDING, last, PAGE):
                yield from itertools.starmap(TaskRow, page)
                last = page[-1][0]

        return (list(batch) for _, batch in itertools.groupby(tasks(), lambda task: task.batch))

    def series_row(self, series_id: int) -> SeriesRow:
        """Return a row without a simulated series' values, which its worker makes again."""
        own = ", ".join(f"CASE WHEN seed IS NULL THEN {column} END" for column in Drawn._fields)
        query = (
            f"SELECT id, data, name, seed, period, calendar, times, {own} FROM series WHERE id = ?"
        )
        return SeriesRow(*self._rows(query, series_id)[0])

    def real_series(self) -> dict[int, range]:
        """Return the ids of each real data block's series."""
        query = "SELECT data, min(id), max(id) FROM series WHERE seed IS NULL GROUP BY data"
        return {data: range(first, last + 1) for data, first, last in self._rows(query)}

    def first_replicates(self) -> set[int]:
        """Return the ids of the simulated series that are some cell's first."""
        query = """SELECT DISTINCT series FROM entries JOIN tasks ON tasks.id = task
            JOIN series ON series.id = series WHERE replicate = 0 AND series.seed IS NOT NULL"""
        return {series for (series,) in self._rows(query)}

    def tasks_like(self, task: TaskRow, series: range) -> list[TaskRow]:
        """Return the tasks of that model and scheme on each of these series, finished or not."""
        query = """SELECT * FROM tasks WHERE model = ? AND evaluation = ? AND seed = ?
            AND series BETWEEN ? AND ? ORDER BY series"""
        found = self._rows(query, task.model, task.evaluation, task.seed, series[0], series[-1])
        return list(itertools.starmap(TaskRow, found))
