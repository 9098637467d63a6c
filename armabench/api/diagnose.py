"""`diagnose`: a look at a file's series, or a config's, before any modelling."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from armabench import kernels
from armabench.analysis.diagnosis import Diagnosis, diagnose_series
from armabench.api.inputs import (
    Data,
    Given,
    PathLike,
    as_list,
    path_or_frame,
    read_data,
    refuse_file_options,
    source_name,
)
from armabench.config.experiment import load_experiment
from armabench.core.errors import InputError, SkipTask, suggest
from armabench.core.observer import SILENT, Observer
from armabench.data.real.observed import Observed
from armabench.data.real.sources import Source
from armabench.kernels.cache import ensure_compiled
from armabench.models.compose.transform import Scale
from armabench.report.diagnosis_page import write_diagnosis
from armabench.runner.plan import cell_series
from armabench.store.folder import new_folder

MOST_SERIES = 4
DECOMPOSITIONS = ("auto", "additive", "multiplicative")
TRANSFORMS = ("log", "boxcox")


@dataclass(frozen=True)
class Diagnosed:
    folder: Path
    series: list[tuple[Observed, Diagnosis]]


def _series_of(source: Given, options: Mapping[str, object]) -> tuple[list[Observed], list[str]]:
    if isinstance(source, Path) and source.suffix.lower() in (".yaml", ".yml"):
        refuse_file_options(options, "a config")
        experiment = load_experiment(source)
        if not isinstance(data := experiment.cells[0].data.options, Source):
            return [next(cell_series(experiment, experiment.cells[0]))[1]], [
                f"The first simulated series of {source.name}."
            ]
        loaded = experiment.load(data)
    else:
        loaded = read_data("diagnose", source, options)[1]
    return loaded.series, [loaded.description()]


def _diagnosed(
    series: Observed, decomposition: str, transform: str | None
) -> tuple[Observed, Diagnosis]:
    if transform is None or not len(series.values):
        return series, diagnose_series(series.as_series(), decomposition)
    scale = Scale.of(transform, series.as_series())
    series = replace(series, values=scale.into(series.as_series()).values)
    diagnosis = diagnose_series(series.as_series(), decomposition, transformed=True)
    diagnosis.notes.insert(0, f"Every figure is on the {scale.name} scale.")
    return series, diagnosis


def diagnose_source(
    source: Given,
    names: list[str],
    decomposition: str,
    transform: str | None,
    out: Path,
    options: Mapping[str, object],
    observer: Observer,
) -> Diagnosed:
    if decomposition not in DECOMPOSITIONS:
        raise InputError(
            f"{decomposition} is not a decomposition. {suggest(decomposition, DECOMPOSITIONS)}"
        )
    if transform not in (None, *TRANSFORMS):
        raise InputError(f"{transform} is not a transform. {suggest(transform, TRANSFORMS)}")
    found, notes = _series_of(source, options)
    by_name = {series.name: series for series in found}
    for name in names:
        if name not in by_name:
            raise InputError(
                f"{source_name(source)} has no series {name}. {suggest(name, by_name)}"
            )
    if not names and len(found) > MOST_SERIES:
        notes.append(
            f"These are the first {MOST_SERIES} of {len(found):,} series; choose others with "
            "--series."
        )
    ensure_compiled(kernels.SARIMA, observer.note)
    diagnosed = []
    for series in [by_name[name] for name in names] or found[:MOST_SERIES]:
        try:
            diagnosed.append(_diagnosed(series, decomposition, transform))
        except SkipTask as reason:
            notes.append(f"{series.name} skipped: {reason}.")
    if not diagnosed:
        raise InputError(f"{source_name(source)}: {notes[-1]}")
    for note in notes:
        observer.note(note)
    title = Path(source_name(source))
    folder = new_folder(out, f"diagnose-{title.stem}").resolve()
    write_diagnosis(folder, f"Diagnosis of {title.name}", notes, diagnosed)
    return Diagnosed(folder, diagnosed)


def diagnose(
    source: Data,
    *,
    series: Iterable[str] = (),
    decomposition: str = "auto",
    transform: str | None = None,
    out: PathLike = "runs",
    **data_keys: object,
) -> dict[str, Diagnosis]:
    """Test each series for trend, seasons and autocorrelation, and return the findings by name.

    Args:
        source: a file's path, a frame, a Series, an array or a config's path.
        series: the names of the series to look at; by default the first few.
        decomposition: "additive", "multiplicative", or "auto" for the one that suits.
        transform: "log" or "boxcox", to look at the transformed values.
        out: the folder in which the page's own folder is made.
        **data_keys: the keys of a data file, such as `time`, `value`, `id` and `period`.

    Example:
        >>> walk = pd.Series(np.random.default_rng(0).normal(size=300).cumsum(), name="walk")
        >>> armabench.diagnose(walk, period=1)["walk"].d
        1
    """
    found = diagnose_source(
        path_or_frame(source),
        list(map(str, as_list(series))),
        decomposition,
        transform,
        Path(out),
        data_keys,
        SILENT,
    )
    return {observed.name: diagnosis for observed, diagnosis in found.series}
