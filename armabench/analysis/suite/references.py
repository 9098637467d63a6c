"""The reference results: each replicate's excess, for the built-in models and Chronos-2."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from armabench.analysis.suite.efficiency import Losses
from armabench.core.series import Array
from armabench.core.settings import Settings
from armabench.store.rows import to_json

FILE = Path(__file__).with_name("references.json")
SEED, DIGITS = 0, 4


class References(NamedTuple):
    version: int  # of the suite
    losses: Losses
    about: dict[str, Settings]  # each model's `block`, its `revisions` and its `cpu_seconds`


def read_references() -> References:
    found = json.loads(FILE.read_bytes())
    divisors, baseline, *models = (np.array(table, dtype=float) for table in found["tables"])
    by_label = dict(zip(found["models"], models, strict=True))
    losses = Losses(found["seed"], found["tasks"], divisors, baseline, by_label)
    return References(found["version"], losses, found["models"])


def _rounded(table: Array) -> object:
    rounded = [float(f"{value:.{DIGITS}g}") for value in table.ravel().tolist()]
    return np.reshape(rounded, table.shape).tolist()


def write_references(references: References) -> None:
    """Write a line for each model, so that a diff shows whose results have changed."""
    losses = references.losses
    head = {"version": references.version, "seed": losses.seed, "tasks": losses.tasks}
    about = ",\n".join(
        f"{to_json(label)}:{to_json(references.about[label])}" for label in losses.models
    )
    tables = (losses.divisors, losses.baseline, *losses.models.values())
    lines = ",\n".join(to_json(_rounded(table)) for table in tables)
    text = f'{to_json(head)[:-1]},"models":{{\n{about}\n}},"tables":[\n{lines}\n]}}\n'
    FILE.write_text(text, encoding="utf-8")
