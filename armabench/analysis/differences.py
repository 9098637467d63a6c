"""Two runs set against each other: what differs in their configs, and how far each model moved."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from armabench.analysis.changed_settings import Change, changes_between, labels_of
from armabench.analysis.comparisons import overlap_of
from armabench.analysis.summary import pools_squares
from armabench.analysis.verdict import ALPHA, p_equals
from armabench.core.errors import count, listing
from armabench.core.formats import TextTable, number, p_value, percent
from armabench.core.seeds import canonical
from armabench.core.series import Array
from armabench.evaluation.metrics import Metric, metric_table
from armabench.evaluation.scoring import ACTUAL_TOTAL
from armabench.evaluation.significance import Difference, diebold_mariano, paired
from armabench.store.reader import Reader, open_reader
from armabench.store.rows import FAILED, OK

KEYS = ["where", "model", "series", "replicate"]
SIDES = ("_x", "_y")  # the first run's columns, and the other's
MOST_SENTENCES = 4
HEADERS = [
    "run", "model", "its changes", "metric", "in the first", "in this run", "moved", "95% interval",
    "p", "shared cases", "left out",
]  # fmt: skip


class Differences(NamedTuple):
    labels: list[str]  # for each run, by what sets it apart
    lead: list[str]
    configs: TextTable
    moves: TextTable


class _Move(NamedTuple):
    size: float
    row: list[str]
    sentence: str


def _cases(reader: Reader) -> pd.DataFrame:
    """Return every finished task.

    A cell is known by its settings, in whichever order they were swept.
    """
    where = np.array([canonical(cell.settings) for cell in reader.cells])
    return reader.entries.assign(where=where[reader.entries["cell"]])


class _Scores(NamedTuple):
    """One run's scores on the units that are paired, with each unit's share of their divisor."""

    values: Array
    shares: Array | float = 1.0

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def deviations(self) -> Array:
        """What each unit adds to the noise of the mean, by the delta method."""
        return self.values - self.mean * self.shares


def _scores(shared: pd.DataFrame, side: str, metric: Metric, unit: str, power: int) -> _Scores:
    """Return one side's scores on the cases that two runs share.

    A pooled divisor is taken over the shared cases alone, or equal forecasts could differ.
    """
    divisor = ACTUAL_TOTAL if metric.of_total else metric.base_name
    values = (shared[metric.name + side] ** power).groupby(shared[unit]).mean().to_numpy()
    if divisor + side not in shared or shared[divisor + side].isna().all():
        return _Scores(values)
    bases = shared[divisor + side].groupby(shared[unit]).mean().to_numpy()
    pooled = bases.mean() or np.nan
    return _Scores(values / pooled, bases / pooled)


def _signed(share: float) -> str:
    return f"{'+' if share > 0 else '-'}{percent(share)}" if share else "0%"


class _Scale(NamedTuple):
    """A move is a ratio where scores are positive, and a difference where they need not be."""

    relative: bool

    def terms(self, before: _Scores, after: _Scores, power: int) -> Array:
        """Return values whose mean is the move, and whose spread is its noise."""
        if self.relative:
            noise = after.deviations / after.mean - before.deviations / before.mean
            return np.asarray(math.log(after.mean / before.mean) + noise) / power
        gaps = after.mean - before.mean + after.deviations - before.deviations
        return np.asarray(
            gaps / (1 if power == 1 else math.sqrt(after.mean) + math.sqrt(before.mean))
        )

    def text(self, move: float) -> str:
        if self.relative:
            return _signed(math.expm1(min(move, 50)))
        return "+" * (move > 0) + number(move)


class _Pair:
    """The first run, and one other."""

    def __init__(self, first: Reader, other: Reader, label: str, changes: list[Change]) -> None:
        self._readers, self._label, self._changes = (first, other), label, changes
        self._cases = _cases(first).merge(_cases(other), on=KEYS, how="outer", sort=False)

    def troubles(self, first_label: str) -> Iterator[str]:
        """Name the models that failed or were skipped in one run, and not so in the other."""
        for label, own, other in ((self._label, *SIDES[::-1]), (first_label, *SIDES)):
            cases = self._cases.dropna(subset="status" + own)
            status, sizes = cases["status" + own], cases.groupby("model").size()
            lost = cases[(status != OK) & (status != cases["status" + other])]
            for (model, kind), rows in lost.groupby(["model", "status" + own], sort=False):
                yield (
                    f"In {label}, {model} {'failed' if kind == FAILED else 'was skipped'} on "
                    f"{len(rows):,} of {count(sizes[model], 'case')}: "
                    f"{rows['message' + own].iloc[0].rstrip('.')}."
                )

    def _within_series(
        self, shared: pd.DataFrame, metric: Metric, scale: _Scale
    ) -> Difference | None:
        """Test over the origins of one series, if both runs kept its losses at the same ones."""
        first, other = (
            r.cells[int(shared["cell" + s].iloc[0])]
            for r, s in zip(self._readers, SIDES, strict=True)
        )
        if not first.metric.name == other.metric.name == metric.name:
            return None
        before, after = (
            np.mean([reader.origin_losses(task) for task in shared["task" + side]], axis=0)
            for reader, side in zip(self._readers, SIDES, strict=True)
        )
        same_origins = (
            len(before) == len(after)
            and first.scheme.step == other.scheme.step
            and (shared["test_start_x"] == shared["test_start_y"]).all()
        )
        if not same_origins or not (both := ~np.isnan(before + after)).any():
            return None
        terms = scale.terms(_Scores(before[both]), _Scores(after[both]), 2 if metric.root else 1)
        return diebold_mariano(terms, max(overlap_of(cell, len(terms)) for cell in (first, other)))

    def _move(self, model: str, cases: pd.DataFrame) -> _Move | None:
        """Measure how far a model's score moved between two runs, from its `cases` in one cell."""
        if (known := cases["cell_x"].dropna()).empty:
            return None
        cell = self._readers[0].cells[int(known.iloc[0])]
        metric, cases = cell.metric, cases[(cases["status_x"] == OK) | (cases["status_y"] == OK)]
        if metric.name + "_y" not in cases or cases[metric.name + "_y"].isna().all():
            metric = metric_table([])["rmse"]
        shared = cases.dropna(subset=[metric.name + side for side in SIDES])
        power = 2 if metric.root and all(pools_squares(r, cell) for r in self._readers) else 1
        unit = "replicate" if cell.simulated else "series"
        if shared.empty:
            return None
        before, after = (_scores(shared, side, metric, unit, power) for side in SIDES)
        if math.isnan(before.mean + after.mean):
            return None
        old, new = (scores.mean ** (1 / power) for scores in (before, after))
        signed = metric.best == "zero" or min(before.values.min(), after.values.min()) < 0
        scale, moved, test = _Scale(not signed and bool(old and new)), 0.0, None
        if not math.isclose(old, new):
            moved = float((terms := scale.terms(before, after, power)).mean())
            test = paired(terms) if len(terms) > 1 else self._within_series(shared, metric, scale)
        tested = test if test and not math.isnan(test.p_value) else None
        span = f"{scale.text(tested.low)} to {scale.text(tested.high)}" if tested else ""
        name = f"{model} where {cell.label}" if cell.label else model
        causes = listing((change.summary for change in self._changes if change.affects(model)), 3)
        change, left_out = scale.text(moved), len(cases) - len(shared)
        row = [
            self._label, name, causes, metric.title, number(old, 4), number(new, 4), change, span,
            p_value(tested and tested.p_value), f"{len(shared):,}", f"{left_out:,}",
        ]  # fmt: skip
        sentence = f"With {causes or 'the same settings'}, {name}'s {metric.title} moved {change}"
        if left_out:
            sentence += (
                f" on the {count(len(shared), 'case')} that both scored ({left_out:,} left out)"
            )
        if tested:
            finding = "is unlikely to be chance" if tested.p_value < ALPHA else "could be chance"
            sentence += f"; that {finding} (95% interval {span}, {p_equals(tested.p_value)})."
        else:
            sentence += "; these cases cannot show whether that is chance."
        return _Move(moved and abs(new - old) / max(abs(old), abs(new)), row, sentence)

    def moves(self) -> Iterator[_Move]:
        for (_, model), cases in self._cases.groupby(KEYS[:2], sort=False):
            if move := self._move(model, cases):
                yield move


def differences(folders: list[Path], names: list[str]) -> Differences:
    with ExitStack() as stack:
        readers = [stack.enter_context(open_reader(folder)) for folder in folders]
        changes = changes_between(readers)
        labels = labels_of(names, changes, folders)
        troubles, moves = list[str](), list[_Move]()
        for reader, label in zip(readers[1:], labels[1:], strict=True):
            pair = _Pair(readers[0], reader, label, changes_between([readers[0], reader]))
            troubles += pair.troubles(labels[0])
            moves += pair.moves()
    moves.sort(key=lambda move: -move.size)
    named = listing((f"{change.key} ({' to '.join(change.values)})" for change in changes), 4)
    lead = [
        *troubles,
        f"The configs differ in {named}." if changes else "The configs are the same.",
    ]
    lead += [move.sentence for move in moves[:MOST_SENTENCES] if move.size] or [
        f"No {'other ' * bool(troubles)}model moved on the cases that both scored."
        if moves
        else "The runs share no model and case that both scored."
    ]
    configs = [[change.key, *change.values] for change in changes]
    return Differences(
        labels,
        lead,
        TextTable(["key", *labels], configs, labels=1 + len(labels)),
        TextTable(HEADERS, [move.row for move in moves], labels=4),
    )
