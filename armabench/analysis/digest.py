"""What a run prints, kept as `summary.json` so that printing it again needs no rebuilding."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NotRequired, TypedDict

from armabench.core.settings import Settings
from armabench.core.version import __version__

DIGEST = "summary.json"


class Cause(TypedDict):
    """One message, and the tasks that gave it."""

    model: str
    status: str
    message: str
    tasks: int
    series: str


class Counts(TypedDict):
    total: int
    finished: int
    failed: int


class Column(TypedDict):
    title: str
    digits: int


class Digest(TypedDict):
    name: str
    verdict: str
    partial: bool
    tasks: Counts
    swept: list[str]
    swept_values: NotRequired[dict[str, list[object]]]  # as typed; the summary has them as text
    ranked_by: list[str]
    row_metrics: list[int]  # for each row of the summary, which of those ranks its cell
    columns: dict[str, Column]  # how to show each metric
    summary: list[Settings]  # the rows of summary.csv
    winners: list[int]  # in a sweep, the row of each cell's best model
    one_draw: bool  # whether every cell has one simulated series, which allows no interval
    data: list[str]
    caveats: list[str]
    notes: list[Cause]
    failures: list[Cause]
    broken_rules: list[str]
    data_fingerprint: str
    evaluation: list[Settings]
    suite: NotRequired[list[Settings]]  # the rows of suite.csv
    folder: NotRequired[str]
    label: NotRequired[str]  # beside other runs


def _stamp(folder: Path, revision: int, files: list[str]) -> Settings:
    stats = {name: (folder / name).stat() for name in files}
    state = {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}
    return {"armabench": __version__, "revision": revision, "files": state}


def dump_digest(folder: Path, digest: Digest, revision: int, files: list[str]) -> Iterator[bytes]:
    """Yield the digest's JSON a row at a time, as one string would double a sweep's memory."""
    rest = {key: value for key, value in digest.items() if key != "summary"}
    yield json.dumps(rest | {"built": _stamp(folder, revision, files)})[:-1].encode()
    yield b', "summary": ['
    for index, row in enumerate(digest["summary"]):
        yield f"{',' if index else ''}\n{json.dumps(row)}".encode()
    yield b"]}"


def fresh_digest(folder: Path, revision: int) -> Digest | None:
    """Read the saved digest.

    Return None if the record has moved on, or any file built from it is gone or was edited.
    """
    try:
        digest = json.loads((folder / DIGEST).read_bytes())
        built = digest.pop("built")
        return digest if built == _stamp(folder, revision, list(built["files"])) else None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def files_built(folder: Path) -> list[str]:
    """Return the files that the last report wrote, as far as its stamp can be read."""
    try:
        return list(map(str, json.loads((folder / DIGEST).read_bytes())["built"]["files"]))
    except (OSError, ValueError, KeyError, TypeError):
        return []


def exit_status(digest: Digest) -> int:
    return int(bool(digest["tasks"]["failed"] or digest["broken_rules"]))


def cause_line(cause: Cause) -> str:
    status = "" if cause["status"] == "ok" else f" {cause['status']}"
    tasks = f" ({cause['tasks']:,} tasks)" if cause["tasks"] > 1 else ""
    return f"{cause['model']}{status} on {cause['series']}{tasks}: {cause['message']}"


def mismatches(digests: list[Digest]) -> list[str]:
    """List the reasons why the numbers of these runs may not be set against each other."""
    found = []
    if len({digest["data_fingerprint"] for digest in digests}) > 1:
        found.append(
            "These runs used different data, so their numbers are not directly comparable."
        )
    schemes = [digest["evaluation"] for digest in digests]
    differing = [
        key
        for key in schemes[0][0]
        if len({frozenset(str(e[key]) for e in run) for run in schemes}) > 1
    ]
    if differing:
        found.append(f"These runs differ in their evaluation ({', '.join(differing)}).")
    return found
