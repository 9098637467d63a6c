"""`forecast`: past the end of a file's series, or of a run's."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import Any

from armabench.core import limits
from armabench.core.errors import InputError
from armabench.core.observer import Observer
from armabench.core.seeds import derive_seed
from armabench.jobs.inputs import model_block, read_data, refuse_file_options, scheme_for
from armabench.runner.ahead import Ahead, Request, best_of_run, forecast_ahead
from armabench.runner.plan import model_identity
from armabench.runner.pools import open_pool
from armabench.store.folder import LATEST, RECORD, find_run
from armabench.store.rows import OK

MOST_LINES = 10


def _request(source: Path, model: Any, options: dict[str, Any], observer: Observer) -> Request:
    block = model_block(model or "fast_arima")
    chosen = {
        "label": block.type,
        "model": block.spec,
        "seed": derive_seed(0, 0, model_identity(block)),
    }
    if source.is_dir() or source.name in (LATEST, RECORD):
        refuse_file_options(options, "a run")
        request = best_of_run(find_run(source))
        if model:
            return dataclasses.replace(request, **chosen)  # type: ignore[arg-type]
        observer.note(f"Forecasting with {request.label}, the run's best model.")
        return request
    if source.suffix.lower() in (".yaml", ".yml"):
        raise InputError(
            f"{source} is a config; give a data file, or run it and give its run folder"
        )
    loaded = read_data("forecast", source, options)
    observer.note(loaded.description())
    return Request(loaded.series, **chosen)  # type: ignore[arg-type]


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
    levels: list[float] | None,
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
