"""Which groups of models suit the data, and their weights and intervals, by an inner backtest."""

import contextlib
import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted, Row
from armabench.core.distributions import Distribution
from armabench.core.errors import SkipTask, describe, listing
from armabench.core.formats import percent
from armabench.core.gaps import observed
from armabench.core.series import Positions, Series
from armabench.core.tree import Forecaster, Pooled
from armabench.evaluation.metrics import Trial
from armabench.models.auto.classical import FEWEST_POINTS, Classical, TooShort
from armabench.models.auto.shocks import WithoutShocks
from armabench.models.boosting.model import Boosting
from armabench.models.compose.calibrate import FEWEST_SERIES, CalibratedFit, Widths
from armabench.models.compose.combine import Combined, Member, blend, combinations_in
from armabench.models.compose.inner_backtest import inner_backtest, inner_panel_backtest
from armabench.models.compose.special_dates import WithSpecialDates
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper
from armabench.models.features.regressors import varies
from armabench.models.neural.models import Mlp
from armabench.models.statistical.baselines import Naive, SeasonalNaive
from armabench.models.statistical.intermittent import FittedRate, Intermittent, fit_rate, is_sparse

OWN, NETWORK, TREES = "own", "a pooled network", "boosted trees"
NETWORK_SERIES, TREE_POINTS = 40, 400  # the fewest that each is worth its time on
BACKTESTED_SERIES, BACKTESTED_POINTS = 250, 60_000
BACKTEST_EFFORT = 0.3  # of the final fit's training
LONG_SERIES, LARGE_TREES = 30_000, Boosting(trees=400, leaves=63, learning_rate=0.07)
POOLED_MLP = Mlp(pooled=True)
WEIGHT_STEPS, SMALLEST_WEIGHT = 20, 0.2


class _Own(Forecaster):
    """Fits what suits one series by itself."""

    @property
    def description(self) -> str:
        return "by whether the series is sparse"

    @property
    def children(self) -> Sequence[Forecaster]:
        return (Intermittent(), Classical())

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return (Intermittent() if is_sparse(history.values) else Classical()).fit(history, context)


class _Baseline(Forecaster):
    def fit(self, history: Series, context: FitContext) -> Fitted:
        model = SeasonalNaive() if len(history) >= history.period else Naive()
        return model.fit(history, context)


class _OnSmoothSeries(Wrapper):
    """Learns from those series of a panel that are not sparse."""

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        return super().fit_panel([s for s in panel if not is_sparse(s.values)], context)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self.inner.fit(history, context)


class _Optional(Member):
    @property
    def description(self) -> str:
        return f"{super().description}, where the data is enough for it"

    @property
    def is_optional(self) -> bool:
        return True


def _is_rich(series: Series) -> bool:
    """Tell whether a series has several seasons, or a regressor, for trees to combine."""
    columns = (*series.known.values(), *series.past.values())
    seasons = sum(len(series) >= 2 * period for period in series.periods)
    return seasons > 1 or any(varies(column[: len(series)]) for column in columns)


def _groups(panel: Sequence[Series], effort: float) -> dict[str, Forecaster]:
    groups: dict[str, Forecaster] = {OWN: _Own()}
    if (
        len(panel) >= NETWORK_SERIES
        and sum(not is_sparse(s.values) for s in panel) >= NETWORK_SERIES
    ):
        groups[NETWORK] = _OnSmoothSeries(POOLED_MLP.build(effort))
    if any(map(_is_rich, panel)) and sum(map(len, panel)) >= TREE_POINTS:
        pooled = len(panel) >= FEWEST_SERIES
        ample = not pooled and effort == 1 and len(panel[0]) >= LONG_SERIES
        if pooled or min(map(len, panel)) >= TREE_POINTS:
            groups[TREES] = (LARGE_TREES if ample else Boosting(pooled=pooled)).regression(effort)
    return groups


Case = dict[str, Trial]  # one series' inner backtest, by group


def _weights(cases: list[Case], names: list[str], trust: float) -> dict[str, float]:
    """Move equal weights, by `trust`, towards those with the least scaled error in the cases."""
    weights, usable = (
        np.full(len(names), 1 / len(names)),
        [c for c in cases if c.keys() >= set(names)],
    )
    if len(names) > 1 and usable and trust:
        shares = itertools.product(range(WEIGHT_STEPS + 1), repeat=len(names))
        grid, losses = np.array([w for w in shares if sum(w) == WEIGHT_STEPS]) / WEIGHT_STEPS, []
        for case in usable:
            errors = np.nan_to_num([case[name].error.ravel() for name in names])
            squares = np.einsum("gi,ij,gj->g", grid, errors @ errors.T, grid)
            losses.append(
                np.sqrt(
                    np.maximum(squares, 0) / case[OWN].naive_error(case[OWN].training.period, 2)
                )
            )
        best = grid[np.nansum(losses, axis=0).argmin()]
        weights += trust * (best - weights)
    return {name: float(w) for name, w in zip(names, weights, strict=True) if w >= SMALLEST_WEIGHT}


def _blended(case: Case, weights: dict[str, float]) -> Trial:
    present = {name: weight for name, weight in weights.items() if name in case} or {OWN: 1.0}
    forecast = blend([case[name].forecast for name in present], np.array(list(present.values())))
    return dataclasses.replace(case[OWN], forecast=forecast)


def _against_naive(pairs: Sequence[tuple[Trial, Trial]]) -> str:
    if not pairs:
        return ""
    trials, baselines = zip(*pairs, strict=True)
    period = trials[0].training.period
    scales = [trial.naive_error(1, 2) if len(trials) > 1 else 1.0 for trial in trials]
    ours, theirs = (
        np.nansum(
            [np.sqrt(np.nanmean(t.squared) / scale) for t, scale in zip(side, scales, strict=True)]
        )
        for side in (trials, baselines)
    )
    if not theirs > 0:
        return ""
    name, gain = "seasonal naive" if period > 1 else "naive", 1 - ours / theirs
    side = "below" if gain > 0 else "above"
    whose = ", whose error" if len(trials) == 1 else "; over all series together, the error"
    return f"{whose} on the end of the training part was {percent(gain)} {side} {name}'s"


@dataclass(frozen=True)
class _Explained(Adjusted):
    """Says which members were combined, and how they did in the inner backtest."""

    evidence: str

    def summarise(self) -> FitSummary:
        summary, rows = super().summarise(), _member_rows(combinations_in(self)[0].rows())
        names = [str(row["member"]) for row in rows]
        line = f"combined {listing(names)}" if len(rows) > 1 else f"chose {names[0]}"
        return dataclasses.replace(
            summary,
            name=f"auto: {', '.join(names)}",
            notes=[line + self.evidence, *summary.notes],
            tables=lambda: {"members": rows},
            checked=bool(self.evidence),
        )


@dataclass(frozen=True)
class _AsCounts(Adjusted):
    """Puts `intermittent`'s negative binomial around the combined rate."""

    counts: FittedRate

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return series, self._restore

    def _restore(self, found: Distribution) -> Distribution:
        counts = self.counts.around(np.maximum(found.mean, 0))
        return dataclasses.replace(counts, joined_by=found.dependence)


@dataclass(frozen=True)
class Chosen(Forecaster):
    """The groups that `auto` chose, with their weights and the widths of their intervals."""

    groups: dict[str, Forecaster]
    weights: dict[bool, dict[str, float]]  # kept apart for sparse series and for the rest
    widths: Widths
    evidence: str
    notes: Sequence[str] = ()

    @property
    def children(self) -> Sequence[Forecaster]:
        return list(self.groups.values())

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if len(observed(history.values)) < FEWEST_POINTS:
            return TooShort.of(history)
        sparse = is_sparse(history.values)
        weights = {k: w for k, w in self.weights[sparse].items() if k in self.groups} or {OWN: 1.0}
        members = [Member(self.groups[name], name, weight) for name, weight in weights.items()]
        combined = Combined(members, forgiving=True, notes=self.notes)
        fitted = _adjusted(combined, sparse).fit(history, context)
        if sparse:
            return _Explained(_AsCounts(fitted, fit_rate(history)), self.evidence)
        return _Explained(CalibratedFit(fitted, self.widths, history), self.evidence)


def _adjusted(forecaster: Forecaster, sparse: bool) -> Forecaster:
    return forecaster if sparse else WithSpecialDates(WithoutShocks(forecaster))


def _member_rows(rows: Sequence[Row]) -> list[Row]:
    """List the members, with the series' own group opened into those that it holds."""
    found: list[Row] = []
    for row in rows:
        name, weight = row["member"], cast(float, row["weight"])
        alone = {**row, "member": "intermittent" if name == OWN else name, "weight": 1.0}
        for inner in cast(list[Row], row.get("members") or [alone]):
            share = weight * cast(float, inner["weight"])
            found.append({"member": inner["member"], "fitted": inner["fitted"], "weight": share})
    return found


def _from_cases(
    cases: list[Case], names: list[str], trust: float
) -> tuple[dict[bool, dict[str, float]], dict[bool, list[Trial]], str]:
    """Return the weights, the cases' forecasts under them, and a clause on how those did."""
    weights, trials = {}, {}
    for sparse in (False, True):
        own = [case for case in cases if is_sparse(case[OWN].training.values) == sparse]
        weights[sparse] = _weights(own, [n for n in names if not (sparse and n == NETWORK)], trust)
        trials[sparse] = [(_blended(case, weights[sparse]), case["naive"]) for case in own]
    evidence = _against_naive([*trials[False], *trials[True]])
    return (
        weights,
        {sparse: [trial for trial, _ in found] for sparse, found in trials.items()},
        evidence,
    )


def _trust(series: Series, names: Sequence[str]) -> float:
    """Return how far to follow the backtest: with long seasons or regressors, it is not chance."""
    if TREES in names:
        return 1.0 if len(series) >= LONG_SERIES else 0.8
    return 0.5 if series.period >= 24 else 0.0


class _EachAlone(Forecaster):
    """Too few series to learn across: each has an inner backtest on its own end."""

    def fit(self, history: Series, context: FitContext) -> Fitted:
        groups, n, case = _groups([history], BACKTEST_EFFORT), len(history), Case()
        held_out = min(
            max(n // 8, context.horizon), n // 3, max(60 * history.period, context.horizon, 400)
        )
        sparse = is_sparse(history.values)
        for name, group in (groups | {"naive": _Baseline()}).items():
            with contextlib.suppress(SkipTask):
                if n - held_out >= FEWEST_POINTS:
                    case[name] = inner_backtest(
                        _adjusted(group, sparse or name == "naive"),
                        history,
                        held_out,
                        context,
                    )
        cases = [case] if case.keys() >= {OWN, "naive"} else []
        weights, trials, evidence = _from_cases(cases, list(groups), _trust(history, list(groups)))
        widths = Widths.of_one(trials[False], n, context.horizon)
        return Chosen(_groups([history], 1.0), weights, widths, evidence).fit(history, context)


def choose(panel: Sequence[Series], context: FitContext) -> Forecaster:
    usable = [series for series in panel if len(observed(series.values)) >= FEWEST_POINTS]
    if len(usable) < FEWEST_SERIES:
        return _EachAlone()
    most = int(
        np.clip(BACKTESTED_POINTS * len(usable) / sum(map(len, usable)), 60, BACKTESTED_SERIES)
    )
    backtests, notes = dict[str, dict[int, Trial]](), []
    for name, group in (_groups(usable, BACKTEST_EFFORT) | {"naive": _Baseline()}).items():
        try:
            backtests[name] = inner_panel_backtest(group, usable, context, most)
        except SkipTask:  # too little data is no evidence, and no failure
            continue
        except Exception as error:
            notes.append(f"{name} failed in the inner backtest: {describe(error)}")
    cases = [
        {name: trials[index] for name, trials in backtests.items() if index in trials}
        for index in backtests.get(OWN, {}).keys() & backtests.get("naive", {}).keys()
    ]
    groups = _groups(usable, 1.0)
    learnt = Combined(
        [Member(group, name) for name, group in groups.items()], forgiving=True, notes=notes
    ).fit_panel(usable, context)
    names = [member.name for member in learnt.members]
    weights, trials, evidence = _from_cases(cases, names, _trust(usable[0], names))
    enough = len(trials[False]) >= FEWEST_SERIES
    widths = (
        Widths.of(trials[False])
        if enough
        else Widths.of_one([], int(np.median(list(map(len, usable)))), context.horizon)
    )
    return Chosen(
        {m.name: m.inner for m in learnt.members}, weights, widths, evidence, learnt.notes
    )


class Selection(Pooled):
    """Chooses among its candidates. Which of them take part, and how, depends on the data."""

    @property
    def description(self) -> str:
        return "with weights and intervals from an inner backtest"

    @property
    def children(self) -> Sequence[Forecaster]:
        candidates = [
            Member(_Own(), OWN),
            _Optional(POOLED_MLP, NETWORK),
            _Optional(Boosting(pooled=True), TREES),
        ]
        return (_adjusted(Combined(candidates), sparse=False),)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        return choose(panel, context)
