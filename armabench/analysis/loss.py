"""The networks' loss curves as one table."""

import pandas as pd

from armabench.store.reader import Stored

COLUMNS = ["step", "train_loss", "validation_loss", "oracle_loss", "scale"]


def loss_frame(stored: Stored) -> pd.DataFrame:
    """Mean squared one-step errors, beside the oracle's on the same points.

    They are in the data's units unless `scale` names a transform, which the oracle does not share.
    """
    query = "SELECT task FROM outcomes WHERE instr(details, '\"loss\":')"
    entries = stored.entries
    trained = entries[entries["task"].isin([task for (task,) in stored.record.rows(query)])]
    oracles = entries[entries["series_id"].isin(trained["series_id"])].query("model == 'oracle'")
    floors, rows = {}, []
    for entry, details in zip(
        oracles.itertuples(), stored.json_column("details", oracles), strict=True
    ):
        floors[entry.cell, entry.series_id] = details.get("validation_mse")
    for entry, details in zip(
        trained.itertuples(), stored.json_column("details", trained), strict=True
    ):
        keys = (entry.cell, entry.series, entry.replicate, entry.model)
        for point in details.get("loss", []):
            scale = point.get("scale", "")
            floor = None if scale else floors.get((entry.cell, entry.series_id))
            rows.append((*keys, point["step"], point["train"], point["validation"], floor, scale))
    frame = pd.DataFrame(rows, columns=["cell", "series", "replicate", "model", *COLUMNS])
    return stored.with_settings(frame.astype({"oracle_loss": float}))
