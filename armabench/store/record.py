"""Opening a run's record. Imports no numerical library, so that a finished run prints at once."""

import contextlib
import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict
from urllib.parse import quote

from armabench.core.errors import InputError
from armabench.core.settings import Settings
from armabench.data.real.id_types import IdType
from armabench.store.folder import RECORD

FORMAT_VERSION = 3
APPLICATION_ID = 0x41524D41  # "ARMA"
SIDE_FILES = ("-journal", "-wal")  # part of the record after a kill; the second in format 1 only
ADDED_IN = {"sources": 2, "methods": 2, "config_path": 2, "first_format": 3}  # keys of `Meta`


class Source(TypedDict):
    """How one real data block was read."""

    ids: list[str]  # the id columns' names
    shared_cut: bool  # whether a fit across series stops at the earliest origin's date
    time_type: str | None  # the dtype of a DataFrame's time column
    description: str
    id_types: NotRequired[list[IdType]]


class SuiteRun(TypedDict):
    """Which of the standard suite a run holds. Its cells are the tasks, in this order."""

    version: int
    seed: int
    quick: bool
    whole: bool  # whether it has every task
    models: list[str]  # the user's own labels
    tags: dict[str, list[str]]  # the tasks of each tag that it has all of
    baselines: dict[str, str]  # each task's


class Meta(TypedDict):
    name: str
    started: str
    config: str
    config_path: str | None
    resolved: str
    expect: dict[str, dict[str, dict[str, float]]]
    data_notes: list[str]
    data_fingerprint: str
    sources: dict[str, Source]  # by the data spec's id
    methods: dict[str, int]  # each model type's revision
    versions: dict[str, str]
    platform: str
    first_format: int  # the format that the run began in, whose statistics it keeps
    revision: int
    suite: NotRequired[SuiteRun]


class Progress(NamedTuple):
    total: int
    done: int
    failed: int


class Record:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        return self.connection.execute(query, parameters).fetchall()

    def _value(self, query: str, *parameters: object) -> Any:
        row = self.connection.execute(query, parameters).fetchone()
        return row[0] if row else None

    @property
    def version(self) -> int:
        return int(self._value("PRAGMA user_version"))

    def meta(self) -> Meta:
        return {key: json.loads(value) for key, value in self._rows("SELECT key, value FROM meta")}  # type: ignore[return-value]

    def revision(self) -> int:
        """Return a number that rises with every write, so that what was built from the record knows
        if it is stale.
        """
        return int(self._value("SELECT value FROM meta WHERE key = 'revision'"))

    def progress(self) -> Progress:
        done, failed = self._rows("SELECT count(*), total(status = 'failed') FROM outcomes")[0]
        return Progress(self._value("SELECT count(*) FROM tasks"), done, int(failed))

    def spec_texts(self) -> dict[int, str]:
        return dict(self._rows("SELECT id, json FROM specs"))

    def specs(self) -> dict[int, Settings]:
        return {id_: json.loads(text) for id_, text in self.spec_texts().items()}

    def require_readable(self, folder: Path) -> None:
        if self._value("PRAGMA application_id") != APPLICATION_ID:
            raise damaged(folder, "it is not an armabench record")
        if self.version > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {self.version}, and this armabench reads up to "
                f"{FORMAT_VERSION}. Upgrade armabench to open it."
            )
        needed = {key for key in Meta.__required_keys__ if ADDED_IN.get(key, 1) <= self.version}
        if needed - {key for (key,) in self._rows("SELECT key FROM meta")}:
            raise damaged(folder, "its description is incomplete")


def record_uri(path: str, mode: str) -> str:
    """Return the record's URI, from an absolute path with forward slashes.

    SQLite takes no host, so a share's is a path.
    """
    return f"file://{quote(path if path.startswith('/') else f'/{path}', safe='/:')}?mode={mode}"


def connect(folder: Path, mode: str) -> sqlite3.Connection:
    uri = record_uri((folder / RECORD).absolute().as_posix(), mode)
    connection = sqlite3.connect(uri, uri=True, timeout=60)
    connection.execute("PRAGMA trusted_schema = OFF")  # the folder may be a stranger's
    return connection


def damaged(folder: Path, cause: object) -> InputError:
    return InputError(
        f"{folder / RECORD} is damaged ({cause}). Restore the folder from a copy, or repeat the "
        "run from its resolved.yaml."
    )


def _open(folder: Path, stack: contextlib.ExitStack) -> sqlite3.Connection:
    try:
        connection = stack.enter_context(contextlib.closing(connect(folder, "ro")))
        connection.execute("SELECT count(*) FROM sqlite_master")
        return connection
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise
    # A killed run's last write must be settled first, and reading may not write here.
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="armabench-")))
    for name in (RECORD, *(RECORD + suffix for suffix in SIDE_FILES)):
        if (folder / name).exists():
            shutil.copyfile(folder / name, scratch / name)
    return stack.enter_context(contextlib.closing(connect(scratch, "rw")))


@contextlib.contextmanager
def read_record(folder: Path) -> Iterator[Record]:
    """Open a run's record as it is on disk, in whichever format version."""
    try:
        with contextlib.ExitStack() as stack:
            record = Record(_open(folder, stack))
            record.require_readable(folder)
            yield record
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise damaged(folder, error) from None
