"""`load`: the results in a run folder, without running anything."""

import os
from typing import TYPE_CHECKING

from armabench.store.folder import find_run
from armabench.store.record import read_record

if TYPE_CHECKING:
    from armabench.api.results import Results


def load(folder: str | os.PathLike[str]) -> "Results":
    """Open a run folder. Nothing in it is executed or changed.

    Args:
        folder: the run's folder, or `latest` beside it.

    Example:
        >>> _ = armabench.run({"data": {"type": "white_noise", "T": 100}, "models": ["drift"]})
        >>> set(armabench.load("runs/latest").scores["status"])
        {'ok'}
    """
    from armabench.api.results import Results

    with read_record(found := find_run(folder)):  # refuses a damaged or newer record now
        return Results(found)
