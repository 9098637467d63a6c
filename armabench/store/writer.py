"""Writing a run's record. One process at a time, in whole transactions."""

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from armabench.core.errors import InputError, StorageError
from armabench.core.files import is_read_only
from armabench.store.record import APPLICATION_ID, FORMAT_VERSION, Meta, connect
from armabench.store.rows import FAILED, Outcome, Plan, unpack
from armabench.store.tasks import StoredTasks

ANOTHER_SERIES = "simulate gave another series for the same seed; draw all randomness from rng"
_SERIES_OF_TASK = "(SELECT series FROM tasks WHERE id = ?)"
_REVISE = "UPDATE meta SET value = value + 1 WHERE key = 'revision'"


class Writer(StoredTasks):
    def create(self, plan: Plan, meta: Meta) -> None:
        database = self.connection
        schema = resources.files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        database.executescript(f"BEGIN; {marks} {schema}")
        tables: dict[str, Iterable[Sequence[object]]] = {
            "meta": [(key, json.dumps(value)) for key, value in meta.items()],
            "specs": [(id_, text) for text, id_ in plan.specs.items()],
            "cells": plan.cells,
            "series": plan.series_rows(),
            "tasks": plan.tasks,
            "entries": plan.entries,
        }
        with database:
            for name, rows in tables.items():
                marks = ", ".join("?" * len(self._rows(f"PRAGMA table_info({name})")))
                database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)

    def _with_series_kept(self, outcome: Outcome) -> Outcome:
        """Keep an outcome's simulated series, and check that all models met one and the same."""
        if outcome.simulated is None:
            return outcome
        kept = self._value(f"SELECT points FROM series WHERE id = {_SERIES_OF_TASK}", outcome.task)
        if kept is None:
            columns = "points = ?, about = ?, regressors = ?"
            query = f"UPDATE series SET {columns} WHERE id = {_SERIES_OF_TASK}"
            self.connection.execute(query, (*outcome.simulated, outcome.task))
        elif kept != outcome.simulated.points:
            first, second = unpack(kept), unpack(outcome.simulated.points)
            rounding = 1e-6 * (np.nanmax(first) - np.nanmin(first))  # which differs by processor
            if not np.allclose(first, second, rtol=0, atol=rounding, equal_nan=True):
                return Outcome(outcome.task, FAILED, ANOTHER_SERIES)
        return outcome

    def add(self, outcomes: Sequence[Outcome]) -> None:
        with self.connection as database:
            database.execute(_REVISE)
            rows = [self._with_series_kept(outcome)[:-1] for outcome in outcomes]
            database.executemany(
                "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows
            )

    def forget_failures(self) -> None:
        with self.connection as database:
            if database.execute("DELETE FROM outcomes WHERE status = 'failed'").rowcount:
                database.execute(_REVISE)

    def forget_models(self, specs: Sequence[int], methods: dict[str, int]) -> list[str]:
        """Drop these models' outcomes, and note the revisions now in use. Returns their labels."""
        theirs = "SELECT id FROM tasks WHERE model IN (SELECT value FROM json_each(?))"
        with self.connection as database:
            query = f"""SELECT DISTINCT label FROM tasks JOIN outcomes ON id = task
                WHERE id IN ({theirs})"""
            labels = [label for (label,) in self._rows(query, json.dumps(specs))]
            database.execute(f"DELETE FROM outcomes WHERE task IN ({theirs})", (json.dumps(specs),))
            database.execute(
                "UPDATE meta SET value = ? WHERE key = 'methods'", (json.dumps(methods),)
            )
            database.execute(_REVISE)
        return labels

    def model_specs(self) -> list[int]:
        return [spec for (spec,) in self._rows("SELECT DISTINCT model FROM tasks")]


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock a run's folder. The system drops the lock with the process, however that ends."""
    if is_read_only(folder):
        raise InputError(
            f"{folder} is read-only; copy it to where it can be written, and resume that"
        )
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
            # A rollback journal, since a write-ahead log needs memory that hosts cannot share,
            # and clusters keep their runs on network file systems.
            connection.execute("PRAGMA journal_mode = DELETE")
            connection.execute("PRAGMA synchronous = NORMAL")
            yield Writer(connection)
    except sqlite3.Error as error:
        no_room = getattr(error, "sqlite_errorcode", 0) & 0xFF in (
            sqlite3.SQLITE_FULL,
            sqlite3.SQLITE_IOERR,
        )
        cure = "free some space" if no_room else "mend that"
        raise StorageError(
            f"the results could not be written ({error}). What was stored is safe: "
            f"{cure}, then run `armabench resume {folder}`."
        ) from None
