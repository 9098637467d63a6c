"""Bringing a record of an earlier format up to date, in one transaction."""

import json
import sqlite3

import numpy as np

from armabench.core.seeds import canonical
from armabench.core.series import Series
from armabench.core.settings import Settings
from armabench.evaluation.backtest import actuals
from armabench.evaluation.metrics import Trial
from armabench.evaluation.scheme import Scheme
from armabench.evaluation.scoring import score
from armabench.store.conventions import with_realised_divisor
from armabench.store.record import Source
from armabench.store.rows import pack, to_json, unpack, unpack_forecast

_FINISHED = """
    SELECT series.id, evaluation, test_start, model, task, metrics, by_step, details, forecast
    FROM outcomes JOIN tasks ON tasks.id = task JOIN series ON series.id = tasks.series
    WHERE status = 'ok' AND task IN (SELECT value FROM json_each(?))
"""
_GROUPS = """
    SELECT json_group_array(task) FROM outcomes JOIN tasks ON tasks.id = task
    WHERE status = 'ok' GROUP BY series, evaluation
"""


def _specs_of_1(database: sqlite3.Connection) -> tuple[dict[int, Settings], dict[str, Source]]:
    """Return format 1's specs, each saying outright what that format took for granted."""
    specs = {id_: json.loads(text) for id_, text in database.execute("SELECT id, json FROM specs")}
    sizes = dict(
        database.execute("SELECT data, count(*) FROM series WHERE seed IS NULL GROUP BY 1")
    )
    sources = {}
    for data in sizes:
        specs[data] |= {"non_negative": False} | (
            {"align": "ends"} if "path" in specs[data] else {}
        )
        sources[str(data)] = Source(ids=[], shared_cut=False, time_type=None, description="")
    # Many series were ranked by MASE. A scheme may serve other cells too, so those get their own.
    for data, scheme in database.execute("SELECT DISTINCT data, evaluation FROM cells").fetchall():
        if sizes.get(data, 0) > 1:
            specs[own := max(specs) + 1] = specs[scheme] | {"metric": "mase"}
            database.execute(
                "UPDATE cells SET evaluation = ? WHERE data = ? AND evaluation = ?",
                (own, data, scheme),
            )
            database.execute(
                "UPDATE tasks SET evaluation = ? WHERE evaluation = ? "
                "AND series IN (SELECT id FROM series WHERE data = ?)",
                (own, scheme, data),
            )
    for (model,) in database.execute("SELECT DISTINCT model FROM tasks").fetchall():
        spec = specs[model]
        if "plugin" in spec:  # these names were the plug-in's own
            spec["own"] = {name: spec.pop(name) for name in ("seed", "calibrate") if name in spec}
        if spec.get("type") == "auto_arima" and "alpha" in spec:  # settings that had no effect
            spec["alpha"] = min(max(spec["alpha"], 0.01), 0.1)
            spec |= (
                {} if spec["random"] and not spec["stepwise"] else {"random": False, "n_fits": 10}
            )
    database.executemany(
        "INSERT OR REPLACE INTO specs VALUES (?, ?)", [(i, canonical(s)) for i, s in specs.items()]
    )
    return specs, sources


def _rescore(database: sqlite3.Connection, specs: dict[int, Settings]) -> None:
    """Add the newer metrics, from the stored forecasts.

    Those that were stored stay as they were.
    """
    for (tasks,) in database.execute(_GROUPS).fetchall():
        rows = database.execute(_FINISHED, (tasks,)).fetchall()
        series, evaluation, start = rows[0][:3]
        points, period, seed = database.execute(
            "SELECT points, period, seed FROM series WHERE id = ?", (series,)
        ).fetchone()
        values, scheme = unpack(points), Scheme.model_validate(specs[evaluation])
        runs = [unpack_forecast(row[8], scheme.horizon, scheme.levels) for row in rows]
        optimal = next(
            (run for row, run in zip(rows, runs, strict=True) if specs[row[3]]["type"] == "oracle"),
            None,
        )
        ranking = scheme.ranking(simulated=seed is not None and optimal is not None, several=False)
        for row, run in zip(rows, runs, strict=True):
            task, metrics, by_step, details = row[4], *map(json.loads, row[5:8])
            actual = actuals(values, start + scheme.step * np.arange(len(run.mean)), scheme.horizon)
            found = score(
                Trial(
                    run,
                    actual,
                    Series(values[:start], period),
                    with_realised_divisor(optimal, actual) if optimal else None,
                ),
                scheme.levels,
                ranking,
                scheme.overlap,
            )
            for trial in details.get("trials", []):
                trial |= {"metric": "mse", "loss": trial.pop("mse")}
            database.execute(
                "UPDATE outcomes SET metrics = ?, by_step = ?, details = ?, losses = ? "
                "WHERE task = ?",
                (
                    to_json(found.overall | metrics),
                    to_json(found.by_step | by_step if scheme.horizon > 1 else {}),
                    to_json(details),
                    pack(found.by_origin) if seed is None or optimal else None,
                    task,
                ),
            )


def _from_1_to_2(database: sqlite3.Connection) -> None:
    for table, column in (
        ("series", "about TEXT"),
        ("series", "regressors BLOB"),
        ("tasks", "batch INTEGER"),
        ("outcomes", "losses BLOB"),
    ):
        database.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    database.execute("UPDATE tasks SET batch = id")
    specs, sources = _specs_of_1(database)
    _rescore(database, specs)
    # Every model now treats gaps otherwise, so on data with any, none has a revision that lasts.
    real = database.execute("SELECT points FROM series WHERE seed IS NULL")
    revision = 0 if any(np.isnan(unpack(points)).any() for (points,) in real) else 1
    methods = {spec["type"]: revision for spec in specs.values() if "type" in spec}
    # Tuning went by the squared error, and now goes by the metric that ranks.
    for model, scheme in database.execute("SELECT DISTINCT model, evaluation FROM tasks"):
        if specs[model].get("tune") and specs[scheme].get("metric"):
            methods[specs[model]["type"]] = 0
    added = {"sources": sources, "methods": methods, "config_path": None}
    database.executemany(
        "INSERT INTO meta VALUES (?, ?)", [(k, json.dumps(v)) for k, v in added.items()]
    )


def _from_2_to_3(database: sqlite3.Connection) -> None:
    """Migrate format 2.

    Its excesses are already divided, as those of format 3 are that have no base beside them.
    """
    (versions,) = database.execute("SELECT value FROM meta WHERE key = 'versions'").fetchone()
    first = 1 if json.loads(versions)["armabench"] == "0.1.0" else 2
    database.execute("INSERT INTO meta VALUES ('first_format', ?)", (first,))


STEPS = (_from_1_to_2, _from_2_to_3)


def migrate(database: sqlite3.Connection) -> None:
    version = database.execute("PRAGMA user_version").fetchone()[0]
    for number, step in enumerate(STEPS[version - 1 :], version + 1):
        with database:
            database.execute("BEGIN")
            step(database)
            database.execute(f"PRAGMA user_version = {number}")
