"""Two runs set against each other: what differs in their configs, and how far each model moved."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import yaml

from armabench.core.errors import count, listing
from armabench.core.formats import TextTable, interval, number, p_value, percent, setting_text
from armabench.evaluation.metrics import Metric, metric_table
from armabench.evaluation.scoring import ACTUAL_TOTAL
from armabench.evaluation.significance import paired
from armabench.store.reader import open_reader
from armabench.store.rows import OK

KEYS = ["where", "model", "series", "replicate"]


class _Run(NamedTuple):
    settings: dict[str, str]
    scores: pd.DataFrame
    metric: Metric


class Differences(NamedTuple):
    labels: list[str]  # for each run, by what sets it apart
    lead: list[str]
    configs: TextTable
    moves: TextTable


def _flattened(values: object, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(values, dict) and values and path != "sweep":
        for key, value in values.items():
            yield from _flattened(value, f"{path}.{key}".lstrip("."))
    else:
        yield path, "none" if values == "null" else setting_text(values)


def _read(folder: Path) -> _Run:
    with open_reader(folder) as reader:
        scores, metric = reader.entries[reader.entries["status"] == OK], reader.cells[0].metric
        where = scores["cell"].map(lambda cell: reader.cells[cell].label)
        settings = dict(_flattened(yaml.load(reader.about["resolved"], yaml.BaseLoader)))
        return _Run(settings, scores.assign(where=where), metric)


def _differing(runs: list[_Run]) -> list[list[str]]:
    """A model that some run lacks differs by its type alone. An absent key had its default."""
    keys, rows = dict.fromkeys(key for run in runs for key in run.settings), []
    for key in keys:
        block = key.rpartition(".")[0]
        everywhere = all(key in run.settings for run in runs)
        values = [run.settings.get(key, "absent") for run in runs]
        is_new_model = key.endswith(".type") and block.startswith("models.")
        if (
            key != "name"
            and len(set(values)) > 1
            and (everywhere or is_new_model or key == "sweep")
        ):
            rows.append([key, *values])
    return rows


class _Move(NamedTuple):
    size: float
    row: list[str]
    sentence: str


def _move(cases: pd.DataFrame, metric: Metric, label: str, name: str) -> _Move | None:
    """`cases` are one model's, in either run."""
    sides = [f"{metric.name}_{side}" for side in "xy"]
    cases = cases.dropna(subset=sides, how="all")
    shared = cases.dropna(subset=sides)
    totals = [shared[f"{ACTUAL_TOTAL}_{side}"].mean() if metric.of_total else 1 for side in "xy"]
    if shared.empty or not all(totals):
        return None
    before, after = (shared[side] / total for side, total in zip(sides, totals, strict=True))
    unit = shared["series"] if shared["series"].nunique() > 1 else shared["replicate"]
    test = paired((after - before).groupby(unit).mean().to_numpy())
    moved = abs(after.mean() / before.mean()) - 1 if before.mean() else 0.0
    change = f"{'+' if moved > 0 else '-'}{percent(moved)}" if moved else "0%"
    left_out = len(cases) - len(shared)
    row = [
        label, name, number(before.mean(), 4), number(after.mean(), 4), change,
        interval(test.low, test.high), p_value(test.p_value), f"{len(shared):,}", f"{left_out:,}",
    ]  # fmt: skip
    sentence = f"With {label}, {name}'s {metric.title} moved {change}"
    if left_out:
        sentence += f" on the {count(len(shared), 'case')} that both scored ({left_out:,} left out)"
    return _Move(abs(moved), row, f"{sentence}.")


def _moves(runs: list[_Run], labels: list[str]) -> tuple[TextTable, list[str]]:
    base, moves = runs[0], []
    name = base.metric.name
    everywhere = all(name in run.scores and run.scores[name].notna().any() for run in runs)
    metric = base.metric if everywhere else metric_table([])["rmse"]
    columns = [*KEYS, metric.name, ACTUAL_TOTAL]
    for run, label in zip(runs[1:], labels[1:], strict=True):
        both = base.scores[columns].merge(run.scores[columns], on=KEYS, how="outer")
        for (where, model), cases in both.groupby(KEYS[:2], sort=False):
            if move := _move(cases, metric, label, f"{model} where {where}" if where else model):
                moves.append(move)
    moves.sort(key=lambda move: -move.size)
    headers = [
        "run", "model", f"{metric.title} in the first", "in this run", "moved",
        "95% interval of the change", "p", "shared cases", "left out",
    ]  # fmt: skip
    sentences = [move.sentence for move in moves[:4] if move.size]
    return TextTable(headers, [move.row for move in moves], labels=2), sentences


def differences(folders: list[Path], names: list[str]) -> Differences:
    runs = [_read(folder) for folder in folders]
    rows = _differing(runs)
    labels = names
    if len(set(names)) < len(names):
        labels = [
            ", ".join(f"{row[0].rpartition('.')[2]}={row[i + 1][-24:]}" for row in rows[:2])
            for i in range(len(runs))
        ]
        labels = labels if len(set(labels)) == len(labels) else [folder.name for folder in folders]
    changes = listing((f"{key} ({' to '.join(values)})" for key, *values in rows), 4)
    moves, sentences = _moves(runs, labels)
    lead = [f"The configs differ in {changes}." if rows else "The configs are the same."]
    lead += sentences or [
        "No model moved on the cases that both scored."
        if moves.rows
        else "The runs share no model and case."
    ]
    return Differences(
        labels, lead, TextTable(["key", *labels], rows, labels=1 + len(labels)), moves
    )
