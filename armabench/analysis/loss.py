"""The loss curves as one table."""

import pandas as pd

from armabench.models import ORACLE
from armabench.store.reader import Reader

COLUMNS = ["step", "train_loss", "validation_loss", "oracle_loss", "scale"]


def loss_frame(reader: Reader) -> pd.DataFrame:
    """Return mean squared one-step errors, beside the oracle's on the same points.

    They are in the data's units unless `scale` names others, which the oracle does not share.
    """
    entries = reader.entries
    trained = entries[entries["task"].isin(reader.tasks_with_loss_curves())]
    oracles = entries[
        entries["series_id"].isin(trained["series_id"]) & (entries["model"] == ORACLE)
    ]
    floors, rows = {}, []
    for entry, details in zip(oracles.itertuples(), reader.details(oracles["task"]), strict=True):
        floors[entry.cell, entry.series_id] = details.get("validation_mse")
    for entry, details in zip(trained.itertuples(), reader.details(trained["task"]), strict=True):
        keys = (entry.cell, entry.series, entry.replicate, entry.model)
        for point in details.get("loss", []):
            scale = point.get("scale", "")
            floor = None if scale else floors.get((entry.cell, entry.series_id))
            rows.append(
                (*keys, int(point["step"]), point["train"], point.get("validation"), floor, scale)
            )
    frame = pd.DataFrame(rows, columns=["cell", "series", "replicate", "model", *COLUMNS])
    return reader.with_settings(frame.astype({"validation_loss": float, "oracle_loss": float}))
