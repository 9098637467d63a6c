import contextlib
import sqlite3
from pathlib import Path

import pandas as pd
import pytest

import armabench
from armabench.api.report import report_run
from armabench.store.folder import find_run, mark_latest, new_folder


def execute(folder, script):
    with contextlib.closing(sqlite3.connect(folder / "results.sqlite")) as database:
        database.executescript(script)


@pytest.fixture
def version_1(tmp_path):
    folder = tmp_path / "moved here #1?"
    folder.mkdir()
    execute(folder, (Path(__file__).parent / "format_1.sql").read_text())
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
        ("PRAGMA user_version = 2", "Upgrade armabench"),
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
