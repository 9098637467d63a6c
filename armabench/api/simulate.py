"""`simulate`: the series that `run` would use."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from armabench.config.experiment import load_experiment
from armabench.core.errors import InputError
from armabench.runner.plan import cell_series


def series_frames(config: Path, overrides: Iterable[str]) -> Iterator[pd.DataFrame]:
    """The config is checked at once; the series are made as they are asked for."""
    cells = load_experiment(config, overrides).cells
    if len({(cell.data.spec, cell.seed) for cell in cells}) > 1:
        swept = [key for key in cells[0].settings if key.startswith(("data", "seed"))]
        raise InputError(f"{config} sweeps its data; choose one cell with --set {swept[0]}=VALUE")
    return (
        pd.DataFrame(
            {
                "series": series.name,
                "replicate": replicate,
                "time": series.timeline.at(np.arange(len(series.values))),
                "value": series.values,
            }
        )
        for replicate, series in cell_series(max(cells, key=lambda cell: cell.replicates))
    )
