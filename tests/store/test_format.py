import contextlib
import re
import sqlite3
from pathlib import Path

import pandas as pd
import pytest

import armabench
from armabench.api.report import report_run
from armabench.store.folder import find_run, mark_latest, new_folder
from armabench.store.record import record_uri
from tests.fixtures.running import run, shop, without_workers
from tests.helpers import ROOT


def execute(folder, script):
    with contextlib.closing(sqlite3.connect(folder / "results.sqlite")) as database:
        database.executescript(script)


@pytest.fixture
def version_1(tmp_path):
    folder = tmp_path / "moved here #1?"
    folder.mkdir()
    execute(folder, (Path(__file__).parent / "format_1/small.sql").read_text())
    return folder


def test_format_version_1_opens_whole(version_1):
    before = (version_1 / "results.sqlite").read_bytes()
    results = armabench.load(version_1)
    assert results.summary[["model", "n", "skipped"]].to_numpy().tolist() == [
        ["naive", 1, 0],
        ["mean", 1, 0],
        ["ets", 0, 1],
    ]
    assert results.summary["mse"][:2].tolist() == [12.5, 22.5]
    assert results.scores["message"].tolist() == ["", "", "needs at least 10 points"]
    second = results.forecasts.iloc[1]
    assert second[["origin", "time", "actual", "forecast", "lower_80"]].tolist() == [
        6,
        pd.Timestamp("2021-07-01"),
        15,
        18,
        16,
    ]
    assert results.loss["validation_loss"].tolist() == [4]
    assert results.comparisons["difference"].tolist() == [-10]
    assert report_run(version_1)["verdict"].startswith("naive has 25% lower RMSE than mean")
    assert "Search trace" in (version_1 / "report.html").read_text()
    assert (version_1 / "results.sqlite").read_bytes() == before


def test_a_report_is_rebuilt_only_when_stale(version_1):
    report_run(version_1)
    page, table = version_1 / "report.html", version_1 / "summary.csv"
    built, content = page.stat().st_mtime_ns, table.read_text()
    report_run(version_1)
    assert page.stat().st_mtime_ns == built
    table.write_text("edited")
    report_run(version_1)
    assert table.read_text() == content


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("PRAGMA user_version = 4", "Upgrade armabench"),
        ("DROP TABLE outcomes", "damaged"),
        ("DELETE FROM meta WHERE key = 'name'", "damaged"),
        ("UPDATE outcomes SET metrics = '{'", "damaged"),
        ("UPDATE outcomes SET forecast = substr(forecast, 1, 16)", "damaged"),
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: b"", "damaged"),
        (lambda content: b"text" * 500, "damaged"),
    ],
)
def test_a_damaged_or_newer_record_gets_a_message(version_1, harm, message):
    record = version_1 / "results.sqlite"
    record.write_bytes(harm(record.read_bytes())) if callable(harm) else execute(version_1, harm)
    with pytest.raises(armabench.InputError, match=message):
        report_run(version_1)


def test_folders_are_never_shared_and_latest_works_without_links(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError("no links here")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    folders = [new_folder(tmp_path, "../x") for _ in range(3)]
    assert len(set(folders)) == 3
    assert {folder.parent for folder in folders} == {tmp_path}
    for folder in folders:
        (folder / "results.sqlite").touch()
        mark_latest(folder)
    assert find_run(tmp_path / "latest") == folders[-1]


def test_latest_is_replaced_where_nothing_can_be_moved_onto_a_link(tmp_path, monkeypatch):
    replace = Path.replace

    def as_on_windows(path, target):
        if target.is_symlink():
            raise PermissionError
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    for name in "ab":
        mark_latest(folder := new_folder(tmp_path, name))
    assert (tmp_path / "latest").resolve() == folder


def test_a_share_and_a_drive_are_paths_without_a_host():
    assert record_uri("//host/share/a #1", "ro") == "file:////host/share/a%20%231?mode=ro"
    assert record_uri("C:/runs/a", "rw") == "file:///C:/runs/a?mode=rw"


def test_a_new_record_has_no_write_ahead_log_and_every_field_is_documented(tmp_path, monkeypatch):
    without_workers(monkeypatch)
    data = {"frame": shop(), "id": ["store", "sku"], "value": "units", "known": ["price"]}
    tuned = {"type": "theta", "tune": {"trials": 2, "space": {"transform": ["log", "boxcox"]}}}
    models = {"fast_arima": {}, "tuned": tuned, "ensemble": {"members": ["naive", "ets"]}}
    folder = run({"data": data, "models": models, "evaluation": {"test": 2}}, tmp_path).folder
    with contextlib.closing(sqlite3.connect(folder / "results.sqlite")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)
        queries = [
            "SELECT c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c",
            "SELECT key FROM meta",
            "SELECT j.key FROM meta, json_tree(meta.value) AS j WHERE meta.key = 'sources'",
            "SELECT j.key FROM series, json_each(about) AS j",
            "SELECT j.key FROM series, json_each(calendar) AS j",
            "SELECT j.key FROM outcomes, json_each(metrics) AS j",
            "SELECT j.key FROM outcomes, json_tree(details) AS j",
        ]
        fields = {str(name) for query in queries for (name,) in database.execute(query) if name}
    page = (ROOT / "docs/run-folder.md").read_text()
    names = {re.sub(r"_\d+$", "_L", name) for name in fields if not name.isdigit()}
    assert {"losses", "shared_cut", "mae_without", "trials"} <= names
    assert sorted(name for name in names if f"`{name}`" not in page) == []
