"""`diagnose`: a look at a file's series, or a config's, before any modelling."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from armabench.analysis.diagnosis import Diagnosis, diagnose_series
from armabench.api.inputs import read_data, refuse_file_options
from armabench.config.experiment import load_experiment
from armabench.core.errors import InputError, SkipTask, suggest
from armabench.core.observer import Observer
from armabench.data.observed import Observed
from armabench.kernels.cache import ensure_compiled
from armabench.report.diagnosis_page import write_diagnosis
from armabench.runner.plan import cell_series
from armabench.store.folder import new_folder

MOST_SERIES = 4
DECOMPOSITIONS = ("auto", "additive", "multiplicative")


@dataclass(frozen=True)
class Diagnosed:
    folder: Path
    series: list[tuple[Observed, Diagnosis]]


def _series_of(source: Path, options: dict[str, Any]) -> tuple[list[Observed], list[str]]:
    if source.suffix.lower() in (".yaml", ".yml"):
        refuse_file_options(options, "a config")
        cell = load_experiment(source).cells[0]
        if cell.simulated:
            return [next(cell_series(cell))[1]], [f"The first simulated series of {source.name}."]
        loaded = cell.data.options.load()
    else:
        loaded = read_data("diagnose", source, options)
    return loaded.series, [loaded.description()]


def diagnose_source(
    source: Path,
    names: list[str],
    decomposition: str,
    out: Path,
    options: dict[str, Any],
    observer: Observer,
) -> Diagnosed:
    if decomposition not in DECOMPOSITIONS:
        raise InputError(
            f"{decomposition} is not a decomposition. {suggest(decomposition, DECOMPOSITIONS)}"
        )
    found, notes = _series_of(source, options)
    by_name = {series.name: series for series in found}
    for name in names:
        if name not in by_name:
            raise InputError(f"{source} has no series {name}. {suggest(name, by_name)}")
    if not names and len(found) > MOST_SERIES:
        notes.append(
            f"These are the first {MOST_SERIES} of {len(found):,} series; choose others "
            "with --series."
        )
    ensure_compiled(observer.note)
    diagnosed = []
    for series in [by_name[name] for name in names] or found[:MOST_SERIES]:
        try:
            diagnosed.append((series, diagnose_series(series.values, series.period, decomposition)))
        except SkipTask as reason:
            notes.append(f"{series.name} skipped: {reason}.")
    if not diagnosed:
        raise InputError(f"{source}: {notes[-1]}")
    for note in notes:
        observer.note(note)
    folder = new_folder(out, f"diagnose-{source.stem}").resolve()
    write_diagnosis(folder, f"Diagnosis of {source.name}", notes, diagnosed)
    return Diagnosed(folder, diagnosed)
