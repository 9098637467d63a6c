"""`forecast`: past the end of a file's series, or of a run's."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from armabench.analysis.tables import Tables
from armabench.api.inputs import model_block, read_data, refuse_file_options, scheme_for
from armabench.core import limits
from armabench.core.errors import InputError
from armabench.core.observer import Observer
from armabench.core.seeds import canonical, derive_seed
from armabench.runner.ahead import Ahead, Request, forecast_ahead
from armabench.runner.lifecycle import require_same_plugins
from armabench.runner.plan import model_identity
from armabench.runner.pools import open_pool
from armabench.store.folder import LATEST, RECORD, find_run
from armabench.store.reader import open_stored
from armabench.store.rows import OK

MOST_LINES = 10


def _from_run(folder: Path, observer: Observer, *, best: bool) -> Request:
    """The run's data with its best model; in a sweep of models, with the best cell's options."""
    with open_stored(folder) as stored:
        total, done, _ = stored.record.progress()
        if done < total:
            raise InputError(f"{folder} is a partial run; finish it with `armabench resume` first")
        if len(stored.cells) > 1 and not all(key.startswith("models") for key in stored.settings):
            raise InputError(f"{folder} sweeps more than models, so none is the best; run one cell")
        ranked = Tables(stored).ranked.query("n > 0 and model != 'oracle'")
        if ranked.empty:
            raise InputError(f"{folder} holds no model that succeeded")
        winner = ranked.sort_values(["score", "rmse"], kind="stable").iloc[0]
        cell, entries = stored.cells[winner["cell"]], stored.entries.query("replicate == 0")
        entries = entries[
            (entries["cell"] == winner["cell"]) & (entries["model"] == winner["model"])
        ]
        query = "SELECT model, seed FROM tasks WHERE id = ?"
        model, seed = stored.record.rows(query, int(entries["task"].iloc[0]))[0]
        window = cell.evaluation["window"]
        if best:
            require_same_plugins([stored.spec(model)])
            where = f" where {cell.label}" if cell.label else ""
            some = f" on the {winner['n']:,} series compared" * bool(winner["n"] < len(entries))
            observer.note(f"Forecasting with {winner['model']}{where}, the run's best model{some}.")
        if window:
            observer.note(f"Fitting on the last {window:,} points, as the run did.")
        series = [stored.series(series_id) for series_id in entries["series_id"]]
        return Request(series, winner["model"], canonical(stored.spec(model)), seed, window)


def _request(source: Path, model: Any, options: dict[str, Any], observer: Observer) -> Request:
    block = model_block(model or "fast_arima")
    chosen = Request([], block.type, block.spec, derive_seed(0, 0, model_identity(block)))
    if source.is_dir() or source.name in (LATEST, RECORD):
        refuse_file_options(options, "a run")
        request = _from_run(find_run(source), observer, best=not model)
        return replace(chosen, series=request.series, window=request.window) if model else request
    if source.suffix.lower() in (".yaml", ".yml"):
        raise InputError(
            f"{source} is a config; give a data file, or run it and give its run folder"
        )
    loaded = read_data("forecast", source, options)
    observer.note(loaded.description())
    return replace(chosen, series=loaded.series)


def _tell(ahead: Ahead, observer: Observer) -> None:
    done = [outcome for _, outcome in ahead.outcomes if outcome.status == OK]
    if len(ahead.outcomes) == 1 and done[0].fitted:
        observer.note(f"Fitted {done[0].fitted}.")
    for message, n in Counter(o.message for o in done if o.message).most_common(MOST_LINES):
        observer.note(f"Note{f' on {n:,} series' * (len(ahead.outcomes) > 1)}: {message}.")


def forecast_source(
    source: Path,
    horizon: int,
    model: str | dict[str, Any] | None,
    levels: Any,
    jobs: int | None,
    options: dict[str, Any],
    observer: Observer,
) -> Ahead:
    """Raises InputError if no series could be forecast."""
    scheme = scheme_for(horizon, levels)
    with open_pool(jobs, None) as pool:
        request = _request(source, model, options, observer)
        if (size := horizon * len(request.series)) > limits.FORECASTS_PER_TASK:
            limit = f"the limit of {limits.FORECASTS_PER_TASK:,}"
            raise InputError(
                f"{size:,} forecasts are over {limit}; lower the horizon, or split the file"
            )
        ahead = forecast_ahead(request, scheme, pool, observer)
    if not ahead.forecasts:
        raise InputError(
            "\n".join([f"{source}: no series could be forecast.", *ahead.problems()[:MOST_LINES]])
        )
    _tell(ahead, observer)
    return ahead
