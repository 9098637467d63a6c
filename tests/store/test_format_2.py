"""A record that release 0.2.0 wrote, beside the tables that it made of it."""

import contextlib
import sqlite3
from pathlib import Path

import pandas as pd
import pytest

import armabench
from armabench.api.report import report_run
from tests.fixtures.running import resume, run, without_workers

FROZEN = Path(__file__).parent / "format_2"


@pytest.mark.parametrize("lost", ["0", "task % 3 = 1"], ids=["finished", "resumed"])
def test_a_run_keeps_its_numbers_and_says_where_they_came_from(tmp_path, monkeypatch, lost):
    without_workers(monkeypatch)
    script = (FROZEN / "swept.sql").read_text().replace("@FOLDER@", str(tmp_path))
    with contextlib.closing(sqlite3.connect(tmp_path / "results.sqlite")) as database:
        database.executescript(f"{script} DELETE FROM outcomes WHERE {lost};")
    results, _ = resume(tmp_path)
    for table in ("summary", "scores", "horizons", "comparisons"):
        released = pd.read_csv(FROZEN / f"swept_{table}.csv").select_dtypes("number")
        names = released.columns.difference(["fit_seconds", "message", "fitted"])
        found = getattr(results, table)[names]
        pd.testing.assert_frame_equal(found, released[names], check_dtype=False, rtol=1e-9)
    assert any("earlier estimator" in line for line in report_run(tmp_path)["caveats"])
    assert "earlier estimator" in (tmp_path / "report.html").read_text("utf-8")
    assert "earlier estimator" in repr(armabench.load(tmp_path))


def test_a_new_run_has_no_such_caveat(tmp_path, monkeypatch):
    without_workers(monkeypatch)
    results = run({"data": {"type": "ar", "phi": 0.5, "T": 50}, "models": ["drift"]}, tmp_path)
    assert "earlier estimator" not in repr(results)
