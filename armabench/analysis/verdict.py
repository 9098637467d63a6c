"""The result in one plain sentence."""

import math
from collections import Counter
from typing import NamedTuple

import pandas as pd

from armabench.analysis.comparisons import PAIRED
from armabench.core.errors import count
from armabench.core.formats import number, percent
from armabench.evaluation.significance import MIN_ORIGINS, MIN_SPANS
from armabench.store.reader import StoredCell

ALPHA = 0.05
# Diebold-Mariano compares two fits as they are, and one network's MSE moves by up to about this
# share from seed to seed. A smaller gap says little about the models themselves.
SEED_NOISE = 0.05
# Sweeping these changes how the same outcomes are forecast, so such cells can be compared.
MODELLING_KEYS = (
    "models", "data.period", "data.known", "data.past", "data.holidays", "data.dated_by",
    "data.non_negative", "evaluation.window", "evaluation.refit",
)  # fmt: skip


class Verdict(NamedTuple):
    best: str | None
    sentence: str
    clear: bool = False
    score: float = math.inf


class Contender(NamedTuple):
    model: str
    score: float
    rmse: float
    n: int


class PairTest(NamedTuple):
    test: str
    n: int
    difference: float
    p_holm: float
    win_rate: float
    score_a: float
    score_b: float


def p_equals(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def _claim(cell: StoredCell, best: str, second: str, test: PairTest) -> str:
    if cell.metric.simulated:
        return (
            f"{best} is closest to the optimum, {number(test.score_a)}% above it against "
            f"{number(test.score_b)}% for {second}"
        )
    title = cell.metric.title.removesuffix(" %")
    return f"{best} has {percent(1 - test.score_a / test.score_b)} lower {title} than {second}"


def _test_size(horizon: int, step: int) -> int:
    """Return the fewest test points whose origins allow a test."""
    return (max(MIN_ORIGINS, MIN_SPANS * math.ceil(horizon / step)) - 1) * step + horizon


def _what_would_be_enough(cell: StoredCell, test: PairTest) -> str:
    """Give advice that leaves half of the series to train on."""
    if test.test == PAIRED or cell.simulated:
        return "That takes 2 or more " + ("replicates." if cell.simulated else "series.")
    horizon, step, room = cell.scheme.horizon, cell.scheme.step, cell.length // 2
    if (test.n - 1) * step + horizon >= (points := _test_size(horizon, step)):
        return ""
    if points <= room:
        return f"For a test, set test to {points:,} or more."
    shorter = next((h for h in range(horizon, 0, -1) if _test_size(h, 1) <= room), 0)
    if not shorter:
        return f"With {cell.length:,} points, the series is too short for a test."
    keys = [f"horizon to {shorter:,}"] * (shorter < horizon) + ["step to 1"] * (step > 1)
    return (
        f"With {cell.length:,} points, the series is too short for a test of this scheme; for one, "
        f"set {', '.join(keys)} and test to {_test_size(shorter, 1):,}."
    )


def judge(
    cell: StoredCell, ranked: list[Contender], test: PairTest | None, seeded: set[str]
) -> Verdict:
    if not ranked:
        return Verdict(None, "No model has a result to rank.")
    best, *others = ranked

    def verdict(sentence: str, clear: bool = False) -> Verdict:
        return Verdict(best.model, sentence.strip(), clear, best.score)

    if not others or test is None:
        return verdict(f"Only {best.model} has a result, so there is nothing to compare.")
    second = others[0]
    if math.isnan(test.score_a):
        cause = "no training part varies" if cell.metric.scaled else "choose another metric"
        return verdict(
            f"{cell.metric.title} is undefined for {best.model} or {second.model}: {cause}."
        )
    if (
        math.isclose(test.score_a, test.score_b, rel_tol=1e-9)
        or second.rmse <= 1e-9 * ranked[-1].rmse
    ):
        return verdict(f"{best.model} and {second.model} forecast equally well.")
    claim, across = _claim(cell, best.model, second.model, test), test.test == PAIRED
    if across:
        evidence = count(test.n, "replicate" if cell.simulated else "series")
        evidence = f"the {evidence} that both finished" if best.n != second.n else evidence
        claim += "" if cell.simulated else f", and wins on {test.win_rate:.0%} of series"
    else:
        evidence = count(test.n, "forecast" if cell.scheme.horizon == 1 else "origin")
        claim = f"On this draw, {claim}" if cell.simulated else claim
    if math.isnan(test.p_holm):
        return verdict(
            f"{claim}; {evidence} cannot show whether that is chance. "
            f"{_what_would_be_enough(cell, test)}"
        )
    if test.difference > 0:
        return verdict(f"{claim} overall, but not on the cases that both finished.")
    clear = test.p_holm < ALPHA
    if cell.simulated and not across:
        finding = "these two fits differ beyond chance" if clear else "that could be chance"
        return verdict(f"{claim}; on {evidence}, {finding} ({p_equals(test.p_holm)}).", clear)
    gain = 1 - (test.score_a / test.score_b) ** (1 if cell.metric.name == "mse" else 2)
    if (
        clear
        and not across
        and gain < SEED_NOISE / best.n**0.5
        and seeded & {best.model, second.model}
    ):
        cause = "a gap this small could come from the seed, so set more replicates"
        return verdict(f"{claim}; these fits differ ({p_equals(test.p_holm)}), but {cause}.")
    finding = "is unlikely to be chance" if clear else "could be chance"
    return verdict(f"{claim}; with {evidence} that {finding} ({p_equals(test.p_holm)}).", clear)


def judge_cells(
    cells: list[StoredCell], summary: pd.DataFrame, comparisons: pd.DataFrame, seeded: set[str]
) -> list[Verdict]:
    ranked: list[list[Contender]] = [[] for _ in cells]
    for cell, *row in summary.loc[summary["eligible"], ["cell", *Contender._fields]].itertuples(
        index=False
    ):
        ranked[cell].append(Contender(*row))
    tests = {}  # of each cell's two leaders
    for cell, a, b, *row in comparisons[
        ["cell", "model_a", "model_b", *PairTest._fields]
    ].itertuples(index=False):
        if [a, b] == [contender.model for contender in ranked[cell][:2]]:
            tests[cell] = PairTest(*row)
    return [
        judge(cell, ranked[index], tests.get(index), seeded) for index, cell in enumerate(cells)
    ]


def cells_compare(cells: list[StoredCell]) -> bool:
    return all(
        any(f"{key}.".startswith(f"{kind}.") for kind in MODELLING_KEYS)
        for key in cells[0].settings
    )


def best_cell(cells: list[StoredCell], verdicts: list[Verdict]) -> int:
    return min(
        range(len(cells)), key=lambda i: (not verdicts[i].score < math.inf, verdicts[i].score)
    )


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
    if cells_compare(cells):
        cell, lowest = cells[index := best_cell(cells, verdicts)], verdicts[index]
        if cell.metric.name == "mase" and "data.period" in cell.settings:
            parts.append("MASE's scale goes by the period, so rank by rmsse to compare these cells")
        else:
            parts.append(
                f"the lowest {cell.metric.title} is {number(lowest.score)}, "
                f"for {lowest.best} where {cell.label}"
            )
    return "; ".join(parts) + "."
