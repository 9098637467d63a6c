"""`forecast`: past the end of a file's series, a DataFrame's, or a run's."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from armabench.api.inputs import (
    Data,
    Given,
    ModelChoice,
    chances_of,
    model_block,
    path_or_frame,
    read_data,
    refuse_file_options,
    scheme_for,
    source_name,
)
from armabench.config.experiment import files_of
from armabench.core.errors import InputError
from armabench.core.files import check_outputs
from armabench.core.formats import without_figures
from armabench.core.observer import Observer
from armabench.runner.future import Forecasts, Request, forecast_future
from armabench.runner.plan import model_seed, unused_regressors
from armabench.runner.pools import open_pool
from armabench.store.folder import LATEST, RECORD, find_run

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_MODEL, MOST_LINES = "auto", 10


def request_from_data(
    command: str,
    source: Given,
    model: ModelChoice | None,
    future: "Given | None",
    options: Mapping[str, object],
    observer: Observer,
) -> tuple[Request, list[Path]]:
    """Read the data and check the model. Return that with the files that the model names."""
    if isinstance(source, Path) and source.suffix.lower() in (".yaml", ".yml"):
        raise InputError(
            f"{source} is a config; give a data file, or run it and give its run folder"
        )
    block = model_block(model or DEFAULT_MODEL)
    data, loaded = read_data(command, source, options, future)
    observer.note(loaded.description())
    request = Request(
        loaded,
        data.spec,
        block.type.rpartition(":")[2],
        block.spec,
        model_seed(block.options, 0, 0),
    )
    return request, files_of([block.as_spec()])


def _is_run(source: Given) -> bool:
    if not isinstance(source, Path):
        return False
    is_parquet = (
        source.is_dir() and not (source / RECORD).exists() and any(source.rglob("*.parquet"))
    )
    return (source.is_dir() and not is_parquet) or source.name in (LATEST, RECORD)


def _tell(found: Forecasts, observer: Observer) -> None:
    if len(found.outcomes) == 1 and found.made[0].fitted:
        observer.note(f"Fitted {found.made[0].fitted}.")
    # Notes that differ only in their figures are told once, by their first series.
    alike: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for one in found.made:
        for note in one.notes:
            alike[without_figures(note)].setdefault(one.series.name, note)
    for notes in sorted(alike.values(), key=len, reverse=True)[:MOST_LINES]:
        name, message = next(iter(notes.items()))
        if len(notes) > 1 and len(set(notes.values())) == 1:
            name = f"{len(notes):,} series"
        elif len(notes) > 1:
            name = f"{name}, and with other figures on {len(notes) - 1:,} more"
        observer.note(
            f"Note on {name}: {message}." if len(found.outcomes) > 1 else f"Note: {message}."
        )


def forecast_source(
    source: Given,
    horizon: int,
    *,
    model: ModelChoice | None = None,
    levels: object = None,
    quantiles: object = (),
    jobs: int | None = None,
    future: "Given | None" = None,
    data: "Given | None" = None,
    options: Mapping[str, object],
    outputs: Sequence[Path | None] = (),
    observer: Observer,
) -> Forecasts:
    """Forecast a file, a table or a run.

    Raises InputError if no series could be forecast, or an output would replace an input.
    """
    scheme, chances = scheme_for(horizon, levels), chances_of(quantiles)
    with open_pool(jobs, None) as pool:
        pool.warm_up()
        if _is_run(source):
            from armabench.api.from_run import request_from_run

            assert isinstance(source, Path)
            refuse_file_options(options, "a run")
            request, inputs = request_from_run(find_run(source), model, data, future, observer)
        elif data is not None:
            raise InputError(
                "data: this names another file for a run, and the source is no run; leave it out"
            )
        else:
            request, inputs = request_from_data(
                "forecast", source, model, future, options, observer
            )
        named = [
            path for path in (source, future, data) if isinstance(path, Path) and not _is_run(path)
        ]
        check_outputs(outputs, [*inputs, *named])
        for note in unused_regressors({request.label: request.options}, request.loaded):
            observer.note(note)
        scheme.require_storable(
            horizon * len(request.loaded.series), "lower the horizon, or split the file"
        )
        found = forecast_future(replace(request, quantiles=chances), scheme, pool, observer)
    if not found.made:
        raise InputError(
            "\n".join(
                [
                    f"{source_name(source)}: no series could be forecast.",
                    *found.problems()[:MOST_LINES],
                ]
            )
        )
    _tell(found, observer)
    return found


def forecast_frame(found: Forecasts) -> "pd.DataFrame":
    import pandas as pd

    from armabench.analysis.forecast_tables import (
        as_given,
        forecast_columns,
        id_columns,
        long_frame,
    )

    loaded, made = found.loaded, found.made
    ids = (
        pd.DataFrame()
        if loaded.id_table is None
        else loaded.id_table.iloc[[one.place for one in made]]
    )
    keys = id_columns(pd.Series([one.series.name for one in made]), ids)
    parts = [
        {"time": one.times}
        | forecast_columns(one.forecast, found.levels)
        | {f"q_{chance:.15g}": values for chance, values in one.quantiles.items()}
        for one in made
    ]
    frame = long_frame(keys, parts)
    frame["time"] = as_given(frame["time"], loaded.time_type)
    return frame


class _Notes(Observer):
    def __init__(self) -> None:
        self.lines: list[str] = []

    def note(self, text: str) -> None:
        self.lines.append(text)


def forecast(
    source: Data,
    horizon: int,
    *,
    model: ModelChoice | None = None,
    levels: float | Sequence[float] = (80, 95),
    quantiles: float | Sequence[float] = (),
    jobs: int | None = None,
    future: "Data | None" = None,
    data: "Data | None" = None,
    **data_keys: object,
) -> "pd.DataFrame":
    """Forecast past the end of each series, and return a row for each series and time.

    The column `forecast` is the mean. `attrs["notes"]` says what was read and fitted. A series
    that cannot be forecast gives a warning, and the others go on.

    Args:
        source: a file's path, a frame, a Series, an array or a run's folder.
        horizon: how many steps.
        model: a type, a block as a dict, your own class, or one of a run's labels. By default
            "auto", or a run's best model.
        levels: the intervals in percent, as the columns `lower_80`, `upper_80` and so on.
        quantiles: probabilities, as the columns `q_0.5` and so on.
        jobs: the number of worker processes; by default, one for each core.
        future: a table with the `known` columns over the horizon, unless `source` has them.
        data: newer data, which stands in for a run's own file.
        **data_keys: the keys of a data file. `time`, `value` and `id` name its columns; `known`
            and `past` name regressors; `period` gives the seasons. docs/data-files.md has all.

    Example:
        >>> sales = pd.Series(range(1, 25), pd.date_range("2020-01", periods=24, freq="MS"))
        >>> ahead = armabench.forecast(sales, 2, model="drift", levels=90)
        >>> list(ahead.columns)
        ['series', 'time', 'forecast', 'lower_90', 'upper_90']
        >>> ahead["forecast"].tolist()
        [25.0, 26.0]
    """
    notes = _Notes()
    later, other = (None if given is None else path_or_frame(given) for given in (future, data))
    found = forecast_source(
        path_or_frame(source), horizon, model=model, levels=levels, quantiles=quantiles, jobs=jobs,
        future=later, data=other, options=data_keys, observer=notes,
    )  # fmt: skip
    for problem in [*found.loaded.account.warnings, *found.problems()[:MOST_LINES]]:
        warnings.warn(problem, stacklevel=2)
    frame = forecast_frame(found)
    frame.attrs["notes"] = notes.lines
    return frame
