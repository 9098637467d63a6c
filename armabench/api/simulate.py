"""`simulate`: the series that `run` would use."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from armabench.config.experiment import load_experiment
from armabench.core.errors import InputError
from armabench.core.files import check_outputs
from armabench.data.calendars.timeline import with_zone
from armabench.data.real.observed import Observed
from armabench.runner.plan import cell_series


def _frame(replicate: int, series: Observed) -> pd.DataFrame:
    length, zone = len(series.values), series.timeline.calendar.zone
    times = series.timeline.at(np.arange(length))
    columns = {
        "series": series.name,
        "replicate": replicate,
        "time": with_zone(times, zone) if zone else times,
        "value": series.values,
    }
    regressors = {name: column[:length] for name, column in (series.known | series.past).items()}
    frame = pd.DataFrame(
        columns | {f"{k}_regressor" if k in columns else k: v for k, v in regressors.items()}
    )
    return (
        frame.drop_duplicates("time", keep="last") if zone else frame
    )  # the hour that the clock skips


def series_frames(
    config: Path, overrides: Iterable[str], output: Path | None
) -> Iterator[pd.DataFrame]:
    """Check the config at once, and then make its series as they are asked for."""
    experiment = load_experiment(config, overrides)
    check_outputs([output], experiment.inputs())
    cells = experiment.cells
    if len({(cell.data.spec, cell.seed) for cell in cells}) > 1:
        swept = [key for key in cells[0].settings if key.startswith(("data", "seed"))]
        raise InputError(f"{config} sweeps its data; choose one cell with --set {swept[0]}=VALUE")
    found = cell_series(experiment, max(cells, key=lambda cell: cell.replicates))
    return (_frame(replicate, series) for replicate, series in found if len(series.values))
