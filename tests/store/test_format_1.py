"""Records that release 0.1.0 wrote, beside the tables that it made of them.

The tables of `killed` are those of the same config, left to finish.
"""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pandas as pd
import pytest

import armabench
from armabench.api.report import report_run
from armabench.models import MODELS
from tests.fixtures.running import resume, without_workers

FROZEN = Path(__file__).parent / "format_1"


@pytest.fixture
def thaw(tmp_path, monkeypatch):
    without_workers(monkeypatch)
    for name in ("last.py.txt", "slow.py.txt", "x.csv"):
        shutil.copy(FROZEN / name, tmp_path / name.removesuffix(".txt"))

    def thaw(name, change=""):
        """Its last write is still in the write-ahead log, as a kill left it."""
        live, folder = tmp_path / "live", tmp_path / name
        live.mkdir()
        script = (FROZEN / f"{name}.sql").read_text().replace("@FOLDER@", str(tmp_path))
        with contextlib.closing(sqlite3.connect(live / "results.sqlite")) as database:
            database.executescript(f"PRAGMA journal_mode = WAL; {script} {change}")
            shutil.copytree(live, folder)
        shutil.rmtree(live)
        return folder

    return thaw


def assert_as_released(results, name, table, models=None):
    released = pd.read_csv(FROZEN / f"{name}_{table}.csv").drop(columns="fit_seconds")
    found = getattr(results, table)
    if models:
        released, found = (t[t["model"].isin(models)] for t in (released, found))
    names = [*released.select_dtypes("number"), "model"]
    names = [n for n in names if n not in ("message", "fitted")]
    assert len(released) > 1
    pd.testing.assert_frame_equal(found[names], released[names], check_dtype=False, rtol=1e-9)


@pytest.mark.parametrize("name", ["panel", "swept"])
def test_a_finished_run_reports_the_same_numbers_from_a_read_only_place(thaw, name):
    folder = thaw(name)
    record = {path.name: path.read_bytes() for path in folder.glob("results.sqlite*")}
    for path in [*folder.iterdir(), folder]:
        path.chmod(0o555)
    for table in ("summary", "scores"):
        assert_as_released(armabench.load(folder), name, table)
    assert "read-only" in report_run(folder)["caveats"][-1]
    assert {path.name for path in folder.iterdir()} == record.keys()
    assert (folder / "results.sqlite").read_bytes() == record["results.sqlite"]


def test_its_means_still_cover_only_the_series_that_every_model_finished(thaw):
    skip = "UPDATE outcomes SET status = 'skipped' WHERE task = 0;"
    results = armabench.load(thaw("panel", skip))
    released = pd.read_csv(FROZEN / "panel_scores.csv")
    lost = results.scores.query("status == 'skipped'")["series"]
    expected = released[~released["series"].isin(lost)].groupby("model")["mase"].mean()
    assert len(lost) == 1
    assert results.summary.set_index("model")["mase"].to_dict() == pytest.approx(dict(expected))


def test_many_series_are_still_ranked_by_mase_and_gain_the_newer_metrics(thaw):
    results = armabench.load(thaw("panel"))
    assert results.verdict.startswith("seasonal_naive has 7% lower MASE than theta")
    errors = results.forecasts.query("model == 'drift'").eval("error = abs(forecast - actual)")
    wape = results.summary.set_index("model")["wape"]["drift"]
    assert wape == pytest.approx(100 * errors["error"].sum() / errors["actual"].sum())


def test_a_killed_run_resumes_and_repeats_the_model_that_has_changed(thaw):
    folder = thaw("killed")
    before = armabench.load(folder)
    assert before.verdict.startswith("Partial run, 8 of 16")
    stored = before.scores.set_index(["model", "replicate"])
    results, said = resume(folder)
    assert "repeated in full: theta." in said
    assert_as_released(results, "killed", "scores", ["own", "mean", "oracle"])
    scores = results.scores.set_index(["model", "replicate"])
    assert scores["fit_seconds"]["own", 0] == stored["fit_seconds"]["own", 0]
    assert scores["wql"]["theta"].notna().all()  # release 0.1.0 stored no deciles
    assert resume(folder)[1] == "Every task of this run is finished.\n"


def test_a_real_panel_resumes_with_its_plug_ins_own_seed_option(thaw):
    results, _ = resume(thaw("panel", "DELETE FROM outcomes WHERE task % 2;"))
    assert_as_released(results, "panel", "scores", ["own", "drift", "naive", "seasonal_naive"])


def test_tuning_across_many_series_counts_as_changed(thaw):
    tune = """json('{"trials": 2, "space": {"seed": [0, 9]}}')"""
    change = f"UPDATE specs SET json = json_set(json, '$.tune', {tune}) WHERE json LIKE '%plugin%';"
    assert "full: own, theta." in resume(
        thaw("panel", change + "DELETE FROM outcomes WHERE task = 0;")
    )[1].replace("theta, own", "own, theta")


def test_a_sweep_resumes_on_the_series_that_it_began_with(thaw):
    results, said = resume(thaw("swept", "DELETE FROM outcomes WHERE task % 3 = 1;"))
    assert "repeated in full: fast_arima." in said
    assert_as_released(results, "swept", "scores", ["drift", "mean", "oracle"])


def test_a_later_revision_is_noticed_too(thaw, monkeypatch):
    folder = thaw("killed")
    resume(folder)
    with contextlib.closing(sqlite3.connect(folder / "results.sqlite")) as database:
        database.executescript("DELETE FROM outcomes WHERE task = 0")
    monkeypatch.setattr(MODELS.load("mean"), "revision", 99)
    assert "repeated in full: mean." in resume(folder)[1]


def test_resuming_needs_the_same_plug_in_and_a_place_to_write(thaw, tmp_path):
    folder = thaw("killed")
    folder.chmod(0o555)
    with pytest.raises(armabench.InputError, match="read-only; copy it"):
        resume(folder)
    (tmp_path / "slow.py").write_text("")
    with pytest.raises(armabench.InputError, match=r"slow\.py has changed"):
        resume(folder)


def test_an_old_run_forecasts_from_its_file(thaw):
    found = armabench.forecast(thaw("panel"), 4)
    last_year = pd.read_csv(FROZEN / "x.csv").groupby("id").tail(4)
    assert found["forecast"].tolist() == last_year["y"].tolist()
    assert not any("has changed" in note for note in found.attrs["notes"])
