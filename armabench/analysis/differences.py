"""Two runs set against each other: what differs in their configs, and how far each model moved."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import yaml

from armabench.analysis.tables import Tables
from armabench.core.errors import count, listing
from armabench.core.formats import TextTable, interval, number, p_value, percent, setting_text
from armabench.evaluation.significance import paired
from armabench.store.reader import open_reader

KEYS = ["where", "model", "series", "replicate"]


class _Run(NamedTuple):
    settings: dict[str, str]
    scores: pd.DataFrame
    metric: str
    title: str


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
        yield path, setting_text(values)


def _read(folder: Path) -> _Run:
    with open_reader(folder) as reader:
        scores, metric = Tables(reader).scored, reader.cells[0].metric
        where = scores["cell"].map(lambda cell: reader.cells[cell].label)
        settings = dict(_flattened(yaml.load(reader.about["resolved"], yaml.BaseLoader)))
        return _Run(settings, scores.assign(where=where), metric.name, metric.title)


def _differing(runs: list[_Run]) -> list[list[str]]:
    """A model that some run lacks differs by its type alone. An absent key had its default."""
    keys, rows = dict.fromkeys(key for run in runs for key in run.settings), []
    for key in keys:
        block = key.rpartition(".")[0]
        everywhere = all(key in run.settings for run in runs)
        values = [run.settings.get(key, "absent").replace("null", "none") for run in runs]
        is_new_model = key.endswith(".type") and block.startswith("models.")
        if (
            key != "name"
            and len(set(values)) > 1
            and (everywhere or is_new_model or key == "sweep")
        ):
            rows.append([key, *values])
    return rows


def _moves(runs: list[_Run], labels: list[str]) -> tuple[TextTable, list[str]]:
    base, rows, sentences = runs[0], [], []
    for run, label in zip(runs[1:], labels[1:], strict=True):
        metric = base.metric if run.scores[base.metric].notna().any() else "rmse"
        both = base.scores[[*KEYS, metric]].merge(run.scores[[*KEYS, metric]], on=KEYS, how="outer")
        for (where, model), cases in both.groupby(KEYS[:2], sort=False):
            shared = cases.dropna()
            if shared.empty:
                continue
            before, after = shared[f"{metric}_x"], shared[f"{metric}_y"]
            by_series = (
                (after - before)
                .groupby(
                    shared["series"] if shared["series"].nunique() > 1 else shared["replicate"]
                )
                .mean()
            )
            test, moved = (
                paired(by_series.to_numpy()),
                after.mean() / before.mean() - 1 if before.mean() else 0.0,
            )
            change = f"{'+' if moved > 0 else '-'}{percent(moved)}" if moved else "0%"
            left_out = int(cases[[f"{metric}_x", f"{metric}_y"]].notna().any(axis=1).sum()) - len(
                shared
            )
            name = f"{model} where {where}" if where else model
            rows.append(
                [
                    label,
                    name,
                    number(before.mean(), 4),
                    number(after.mean(), 4),
                    change,
                    interval(test.low, test.high),
                    p_value(test.p_value),
                    f"{len(shared):,}",
                    f"{left_out:,}",
                ]
            )
            if moved:
                on = (
                    f" on the {count(len(shared), 'case')} that both scored ({left_out:,} left out)"
                    if left_out
                    else ""
                )
                sentences.append(
                    (abs(moved), f"With {label}, {name}'s {base.title} moved {change}{on}.")
                )
    headers = [
        "run",
        "model",
        f"{base.title} in the first",
        "in this run",
        "moved",
        "95% interval of the change",
        "p",
        "shared cases",
        "left out",
    ]
    return TextTable(headers, rows, labels=2), [
        text for _, text in sorted(sentences, reverse=True)[:4]
    ]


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
