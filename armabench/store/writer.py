"""Writing a run's record. One process at a time, in whole transactions."""

import contextlib
import functools
import json
import sqlite3
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from armabench.core.errors import InputError, StorageError
from armabench.store.record import APPLICATION_ID, FORMAT_VERSION, Record, connect
from armabench.store.rows import Outcome, Plan, Task

PAGE = 256
_PENDING = """
    SELECT tasks.id, label, model, evaluation, data, series.id, series.seed, period, test_start,
        tasks.seed, timeout
    FROM tasks JOIN series ON series.id = tasks.series
    WHERE tasks.id > ? AND tasks.id NOT IN (SELECT task FROM outcomes)
    ORDER BY tasks.id LIMIT ?
"""
_KEEP_SERIES = """
    UPDATE series SET points = ?
    WHERE id = (SELECT series FROM tasks WHERE id = ?) AND typeof(points) = 'null'
"""
_REVISE = "UPDATE meta SET value = value + 1 WHERE key = 'revision'"


class Writer(Record):
    def create(self, plan: Plan, meta: dict[str, Any]) -> None:
        database = self.connection
        schema = resources.files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        database.executescript(f"BEGIN; {marks} {schema}")
        tables: dict[str, Sequence[Any]] = {
            "meta": [(key, json.dumps(value)) for key, value in (meta | {"revision": 0}).items()],
            "specs": [(id_, text) for text, id_ in plan.specs.items()],
            "cells": plan.cells,
            "series": plan.series,
            "tasks": [(*extras, *identity) for identity, extras in plan.tasks.items()],
            "entries": plan.entries,
        }
        with database:
            for name, rows in tables.items():
                marks = ", ".join("?" * len(rows[0]))
                database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)

    def pending(self) -> Iterator[Task]:
        specs = dict(self.rows("SELECT id, json FROM specs"))

        @functools.lru_cache(maxsize=1)  # a series' tasks are neighbours, and share one copy
        def points_of(series: int) -> Any:
            return self.value("SELECT points FROM series WHERE id = ?", series)

        last = -1
        while page := self.rows(_PENDING, last, PAGE):
            for last, label, model, scheme, data, series, seed, *rest in page:
                points = points_of(series) if seed is None else None
                yield Task(
                    last, label, specs[model], specs[scheme], specs[data], seed, points, *rest
                )

    def add(self, outcomes: Sequence[Outcome]) -> None:
        with self.connection as database:
            database.executemany(
                "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [outcome[:-1] for outcome in outcomes],
            )
            database.executemany(
                _KEEP_SERIES,
                [(outcome.simulated, outcome.task) for outcome in outcomes if outcome.simulated],
            )
            database.execute(_REVISE)

    def forget_failures(self) -> None:
        with self.connection as database:
            if database.execute("DELETE FROM outcomes WHERE status = 'failed'").rowcount:
                database.execute(_REVISE)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system drops this lock with the process, however that ends."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder} is being run by another process; wait, or stop that one"
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def write_record(folder: Path) -> Iterator[Writer]:
    """Hold `locked(folder)` around this."""
    try:
        with contextlib.closing(connect(folder, "rwc")) as connection:
            # A write-ahead log makes commits cheap enough to follow every result, and lets
            # `report` read meanwhile. Afterwards the record is one plain file again.
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            try:
                yield Writer(connection)
            finally:
                with contextlib.suppress(sqlite3.Error):  # a reader is at it, or the disk is full
                    connection.execute("PRAGMA busy_timeout = 500")
                    connection.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise StorageError(
            f"the results could not be written ({error}). What was stored is safe: free some "
            f"space, then run `armabench resume {folder}`."
        ) from None
