"""`forecast RUN`: which of its models, on which data."""

from pathlib import Path

import numpy as np
import pandas as pd

from armabench.analysis.tables import Tables
from armabench.analysis.verdict import best_cell, cells_compare
from armabench.api.inputs import Given, ModelChoice, model_block, read_data, source_name
from armabench.config.experiment import files_of
from armabench.core.errors import InputError, count, listing, suggest
from armabench.core.observer import Observer
from armabench.core.seeds import canonical
from armabench.core.settings import Settings
from armabench.data.real.id_types import with_types
from armabench.data.real.observed import Loaded
from armabench.data.real.sources import FRAME
from armabench.models import MODELS, ORACLES
from armabench.runner.future import Request
from armabench.runner.lifecycle import require_same_plugins, series_fingerprint
from armabench.runner.plan import model_seed
from armabench.store.folder import LATEST, RECORD
from armabench.store.reader import Reader, StoredCell, open_reader
from armabench.store.record import SIDE_FILES


def _stored(reader: Reader, cell: StoredCell, entries: pd.DataFrame) -> Loaded:
    series, source = [reader.series(id_) for id_ in entries["series_id"]], reader.source(cell)
    if source is None:
        return Loaded(series, "the run")
    ids = pd.DataFrame([s.ids for s in series], columns=source["ids"]) if source["ids"] else None
    return Loaded(
        series,
        "the run",
        shared_cut=source["shared_cut"],
        time_type=source["time_type"],
        id_table=None if ids is None else with_types(ids, source.get("id_types")),
    )


def _change(before: Loaded, now: Loaded) -> str:
    old = {series.name: series for series in before.series}
    added = revised = 0
    for series in now.series:
        if (was := old.get(series.name)) and series_fingerprint(was) != series_fingerprint(series):
            shared = min(len(was.values), len(series.values))
            added += len(series.values) - len(was.values)
            revised += not np.array_equal(
                was.values[:shared], series.values[:shared], equal_nan=True
            )
    names = {series.name for series in now.series}
    parts = {
        f"{count(abs(added), 'point')} {'more' if added > 0 else 'fewer'}": added,
        f"earlier values differ in {count(revised, 'series')}": revised,
        f"{count(len(names - old.keys()), 'new series')}": names - old.keys(),
        f"{count(len(old.keys() - names), 'series')} gone": old.keys() - names,
    }
    return ", ".join(text for text, holds in parts.items() if holds)


def _current(
    spec: Settings,
    stored: Loaded,
    folder: Path,
    data: "Given | None",
    future: "Given | None",
    observer: Observer,
) -> tuple[Settings, Loaded]:
    """Return the data as it is now, read by the run's keys."""
    is_file = spec["type"] == "csv"
    if data is None and is_file:
        path = folder / "data.parquet" if spec["path"].startswith(FRAME) else Path(spec["path"])
        if path.exists() and (
            future is not None or not spec["path"].startswith(FRAME) or spec.get("known")
        ):
            data = path
        elif not spec["path"].startswith(FRAME):
            observer.note(
                f"{path} is gone, so this is the data that the run stored; --data names another "
                "file."
            )
    if data is None:
        if future is not None:
            raise InputError(
                "future: the run's data is no file that can be read again; give that with data"
            )
        return spec, stored
    shared = (
        ("period", "start", "end", "holidays", "dated_by", "non_negative")
        if "T" not in spec
        else ("period",)
    )
    keys = {
        key: value
        for key, value in spec.items()
        if (key not in ("type", "path") if is_file else key in shared)
    }
    block, loaded = read_data("forecast", data, keys, future)
    observer.note(loaded.description())
    if change := _change(stored, loaded):
        observer.note(
            f"{source_name(data)} has changed since the run: {change}. Forecasting from it "
            "as it is now."
        )
    if keys.get("end"):
        observer.note(
            f"The run's end, {keys['end']}, still holds; forecast the file itself to go past it."
        )
    return block.as_spec(), loaded


def request_from_run(
    folder: Path,
    model: ModelChoice | None,
    data: "Given | None",
    future: "Given | None",
    observer: Observer,
) -> tuple[Request, list[Path]]:
    """Return what to forecast from a run, and every file that the run is made of or from."""
    with open_reader(folder) as reader:
        total, done, _ = reader.progress()
        if done < total:
            raise InputError(f"{folder} is a partial run; finish it with `armabench resume` first")
        if not cells_compare(reader.cells):
            raise InputError(
                f"{folder} sweeps more than how one data set is modelled, so no cell is the best; "
                "run one cell"
            )
        tables = Tables(reader)
        ranked, index = tables.ranked, best_cell(reader.cells, tables.verdicts)
        label, is_label = (
            tables.verdicts[index].best,
            isinstance(model, str) and model in tables.roles and model not in ORACLES,
        )
        if is_label:
            own = ranked[ranked["model"] == model].sort_values("score", kind="stable")
            label, index = str(model), int(own["cell"].iloc[0])
        if label is None:
            raise InputError(f"{folder} holds no model that succeeded")
        cell, entries = reader.cells[index], reader.entries
        entries = entries[
            (entries["cell"] == index) & (entries["model"] == label) & (entries["replicate"] == 0)
        ]
        task = reader.task(entries["task"].iloc[0])
        spec, seed, stored = reader.spec(task.model), task.seed, _stored(reader, cell, entries)
        data_spec, about, specs = (
            reader.spec(cell.data),
            reader.about,
            list(reader.specs().values()),
        )
    where = f" where {cell.label}" if cell.label else ""
    if model is None or is_label:
        require_same_plugins([spec])
        why = "as the run had it" if is_label else "the best model of the run"
        observer.note(f"Forecasting with {label}{where}, {why}.")
    else:
        if isinstance(model, str) and model.lower() not in MODELS and not {":", "{"} & set(model):
            raise InputError(
                f"model: {model} is neither a type nor one of the run's labels, which are "
                f"{listing(tables.roles, 30)}. {suggest(model, [*tables.roles, *MODELS])}"
            )
        block = model_block(model)
        label, spec, seed = (
            block.type.rpartition(":")[2],
            block.as_spec(),
            model_seed(block.options, 0, 0),
        )
    if cell.scheme.window:
        observer.note(f"Fitting on the last {cell.scheme.window:,} points, as the run did.")
    data_spec, loaded = _current(data_spec, stored, folder, data, future, observer)
    own_files = [
        RECORD,
        *(RECORD + suffix for suffix in SIDE_FILES),
        "config.yaml",
        "resolved.yaml",
        "data.parquet",
    ]
    inputs = [*(folder / name for name in own_files), *files_of([spec, *specs])]
    inputs += [Path(about["config_path"])] if about["config_path"] else []
    inputs += [pointer] if (pointer := folder.parent / LATEST).is_file() else []
    return Request(
        loaded,
        canonical(data_spec),
        label,
        canonical(spec),
        seed,
        cell.scheme.window,
        cell.scheme.metric,
    ), inputs
