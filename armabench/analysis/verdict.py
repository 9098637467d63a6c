"""The result in one plain sentence."""

import dataclasses
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

from armabench.core.errors import count
from armabench.core.formats import TITLES, number
from armabench.store.reader import StoredCell

ALPHA = 0.05
# Diebold-Mariano compares two fits as they are, and one network's MSE moves by up to about this
# share from seed to seed. A smaller gap says little about the models themselves.
SEED_NOISE = 0.05


@dataclass(frozen=True)
class Verdict:
    best: str | None
    sentence: str
    clear: bool = False
    score: float = math.inf


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def _claim(cell: StoredCell, best: Any, second: Any) -> str:
    if cell.simulated:
        return (
            f"{best.model} is closest to the optimum, {number(best.score)}% above it against "
            f"{number(second.score)}% for {second.model}"
        )
    gain = 100 * (1 - best.score / second.score)
    size = f"{gain:.0f}" if 1 <= gain < 99.5 else f"{gain:.2g}" if gain < 1 else f"{gain:.1f}"
    return f"{best.model} has {size}% lower {cell.metric.upper()} than {second.model}"


def _judge(cell: StoredCell, ranked: list[Any], test: Any, seeded: set[str]) -> Verdict:
    if not ranked:
        return Verdict(None, "No model has a result to rank.")
    best, *others = ranked
    if not others:
        return Verdict(
            best.model, f"Only {best.model} has a result, so there is nothing to compare."
        )
    second = others[0]
    if math.isnan(best.score):
        return Verdict(best.model, f"{cell.metric.upper()} is undefined: no training part varies.")
    if (
        math.isclose(best.score, second.score, rel_tol=1e-9)
        or second.rmse <= 1e-9 * ranked[-1].rmse
    ):
        return Verdict(best.model, f"{best.model} and {second.model} forecast equally well.")
    claim = _claim(cell, best, second)
    if test.test == "paired t":
        evidence = count(test.n, "replicate" if cell.simulated else "series")
        if not cell.simulated:
            claim += f", and wins on {test.win_rate:.0%} of series"
    else:
        evidence = count(test.n, "forecast" if cell.evaluation["horizon"] == 1 else "origin")
    if math.isnan(test.p_holm):
        return Verdict(best.model, f"{claim}; {evidence} cannot show whether that is chance.")
    if test.p_holm < ALPHA and test.difference > 0:  # nearer the optimum, yet unlucky here
        return Verdict(best.model, f"{claim}, but had larger errors on these {evidence}.")
    clear = test.p_holm < ALPHA
    small = -test.difference < SEED_NOISE * second.rmse**2 / best.n**0.5
    if clear and small and test.test != "paired t" and seeded & {best.model, second.model}:
        cause = "a gap this small could come from the seed, so set more replicates"
        return Verdict(best.model, f"{claim}; these fits differ ({_p(test.p_holm)}), but {cause}.")
    finding = "is unlikely to be chance" if clear else "could be chance"
    subject = f"with {evidence} that"
    if cell.simulated and test.test != "paired t":  # this test is of the noisier, actual errors
        subject = f"on {evidence}, the gap in their actual errors"
    return Verdict(best.model, f"{claim}; {subject} {finding} ({_p(test.p_holm)}).", clear)


def judge_cells(
    cells: list[StoredCell], summary: pd.DataFrame, comparisons: pd.DataFrame, seeded: set[str]
) -> list[Verdict]:
    ranked: dict[int, list[Any]] = defaultdict(list)
    contenders = summary[(summary["n"] > 0) & (summary["model"] != "oracle")]
    for row in contenders[["cell", "model", "score", "rmse", "n"]].itertuples():
        ranked[row.cell].append(row)
    tests = {}  # of each cell's two leaders
    leaders = {cell: [row.model for row in rows[:2]] for cell, rows in ranked.items()}
    for test in comparisons.itertuples():
        if [test.model_a, test.model_b] == leaders.get(test.cell):
            tests[test.cell] = test
    verdicts = [
        _judge(cell, ranked[index], tests.get(index), seeded) for index, cell in enumerate(cells)
    ]
    return [
        dataclasses.replace(verdict, score=ranked[index][0].score) if verdict.best else verdict
        for index, verdict in enumerate(verdicts)
    ]


def overall(cells: list[StoredCell], verdicts: list[Verdict]) -> str:
    wins = Counter(verdict.best for verdict in verdicts if verdict.best)
    if len(verdicts) == 1 or not wins:
        return verdicts[0].sentence
    clear = Counter(verdict.best for verdict in verdicts if verdict.clear)
    (first, most), *others = wins.most_common()
    parts = [
        f"{first} is best in {most:,} of {len(verdicts):,} cells ({clear[first]:,} beyond chance)"
    ]
    parts += [f"{model} in {n:,} ({clear[model]:,} beyond chance)" for model, n in others]
    if all(key.startswith("models") for key in cells[0].settings):  # same data: cells compare too
        cell, lowest = min(zip(cells, verdicts, strict=True), key=lambda pair: pair[1].score)
        score = f"{TITLES[cell.metric]} is {number(lowest.score)}"
        parts.append(f"the lowest {score}, for {lowest.best} where {cell.label}")
    return "; ".join(parts) + "."
