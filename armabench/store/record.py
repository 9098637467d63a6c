"""Reading a run's record. Imports no numerical library, so that a finished run prints at once."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from armabench.core.errors import InputError
from armabench.store.folder import RECORD

FORMAT_VERSION = 1
APPLICATION_ID = 0x41524D41  # "ARMA"
META_KEYS = (
    "name", "started", "config", "resolved", "expect", "data_notes", "data_fingerprint",
    "versions", "platform", "revision",
)  # fmt: skip


class Record:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        return self.connection.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: Any) -> Any:
        row = self.connection.execute(query, parameters).fetchone()
        return row[0] if row else None

    def meta(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self.rows("SELECT key, value FROM meta")}

    def revision(self) -> int:
        """Rises with every write, so that what was built from the record knows if it is stale."""
        return int(self.value("SELECT value FROM meta WHERE key = 'revision'"))

    def progress(self) -> tuple[int, int, int]:
        """Tasks in all, finished, and failed."""
        done, failed = self.rows("SELECT count(*), total(status = 'failed') FROM outcomes")[0]
        return self.value("SELECT count(*) FROM tasks"), done, int(failed)

    def specs(self) -> dict[int, Any]:
        return {id_: json.loads(text) for id_, text in self.rows("SELECT id, json FROM specs")}

    def outcome_column(self, column: str, tasks: Sequence[int]) -> list[Any]:
        """One column of the given tasks' outcomes, in their order."""
        query = f"SELECT {column} FROM json_each(?) AS wanted JOIN outcomes ON task = wanted.value"
        return [value for (value,) in self.rows(f"{query} ORDER BY wanted.key", json.dumps(tasks))]


def connect(folder: Path, mode: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{(folder / RECORD).as_uri()}?mode={mode}", uri=True, timeout=30)
    connection.execute("PRAGMA trusted_schema = OFF")  # the folder may be a stranger's
    return connection


def damaged(folder: Path, cause: object) -> InputError:
    return InputError(
        f"{folder / RECORD} is damaged ({cause}). Restore the folder from a copy, or repeat the "
        "run from its resolved.yaml."
    )


@contextlib.contextmanager
def read_record(folder: Path) -> Iterator[Record]:
    try:
        with contextlib.closing(connect(folder, "ro")) as connection:
            record = Record(connection)
            if record.value("PRAGMA application_id") != APPLICATION_ID:
                raise damaged(folder, "it is not an armabench record")
            if (version := record.value("PRAGMA user_version")) > FORMAT_VERSION:
                raise InputError(
                    f"{folder} has format version {version}, and this armabench reads up to "
                    f"{FORMAT_VERSION}. Upgrade armabench to open it."
                )
            if set(META_KEYS) - {key for (key,) in record.rows("SELECT key FROM meta")}:
                raise damaged(folder, "its description is incomplete")
            yield record
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise damaged(folder, error) from None
