"""Boosted trees beside another model, for what regressors do that is not linear."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.errors import SkipTask
from armabench.core.gaps import observed
from armabench.core.sampling import shuffled_by_content
from armabench.core.series import Array, Series
from armabench.core.tree import Forecaster, Traits
from armabench.models.boosting.model import Boosting
from armabench.models.compose.combine import Combined, Member
from armabench.models.compose.inner_backtest import inner_backtest
from armabench.models.compose.wrapper import Wrapper
from armabench.models.features.regressors import has_regressors

OWN, TREES = "the series' own", "boosted trees"
# Between each pair, a weight fades in. Trees need some hundred points; and series that are few and
# long do better with trees of their own, which are too slow for many.
ENOUGH_POINTS, MANY_SERIES = (250, 550), (10, 30)
JUDGED_ORIGINS, JUDGED_SERIES = 100, 100
BACKTEST_EFFORT = 0.3  # of the final fit's training
EVEN_WORTH = 1.0  # the precision of the even weights that the evidence starts from


class _Optional(Member):
    @property
    def description(self) -> str:
        return f"{super().description}, where there are regressors"

    @property
    def is_optional(self) -> bool:
        return True


def _ramp(x: float, ends: tuple[int, int]) -> float:
    return float(np.interp(x, ends, (0, 1)))


def _trees(panel: Sequence[Series], effort: float = 1.0) -> Forecaster:
    """Return trees for each series, trees across them, or a mean of both."""
    long = _ramp(min(map(len, panel)), ENOUGH_POINTS) if panel[1:] else 1.0
    apart = long * (1 - _ramp(len(panel), MANY_SERIES))
    members = [
        Member(Boosting().regression(effort), TREES, apart),
        Member(Boosting(pooled=True).regression(effort), f"pooled {TREES}", 1 - apart),
    ]
    return Combined([member for member in members if member.weight])


def _held_out(series: Series, panel_size: int, horizon: int) -> int:
    return min(horizon * math.ceil(JUDGED_ORIGINS / panel_size), len(series) // 4)


def _evidence(
    models: Sequence[Forecaster], series: Series, held_out: int, context: FitContext
) -> Array:
    """Return the two sums whose ratio is the least-squares weight of the second model."""
    step = math.ceil(held_out / JUDGED_ORIGINS)
    own, trees = (inner_backtest(m, series, held_out, context, step).error for m in models)
    own, gap = observed(own), observed(own - trees)
    variance = (own @ own + (own - gap) @ (own - gap)) / (2 * len(own)) or 1.0
    independent = min(len(own), held_out) / math.sqrt(context.horizon)
    return np.array([own @ gap, gap @ gap]) / variance * independent / len(own)


class BesideTrees(Wrapper):
    """Weighs the two by least squares, in an inner backtest on the end of the training part."""

    @property
    def description(self) -> str:
        return "weighed by an inner backtest"

    @property
    def children(self) -> Sequence[Forecaster]:
        return (self.inner, _Optional(Boosting(pooled=True), TREES))

    def traits(self) -> Traits:
        return Traits(learns_across=True, fits_horizon=True)

    def _share(self, panel: Sequence[Series], context: FitContext) -> float:
        cuts = [_held_out(series, len(panel), context.horizon) for series in panel]
        earlier = [
            s.until(len(s) - cut, context.horizon) for s, cut in zip(panel, cuts, strict=True)
        ]
        models = (self.inner, _trees(panel, BACKTEST_EFFORT).fit_panel(earlier, context))
        sums = EVEN_WORTH * np.array([0.5, 1.0])
        for place in range(min(len(panel), JUDGED_SERIES)):
            try:
                sums += _evidence(models, panel[place], cuts[place], context)
            except SkipTask:  # too little data is no evidence
                continue
        return float(np.clip(sums[0] / sums[1], 0, 1))

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:  # type: ignore[override]
        own, rich = self.inner.fit_panel(panel, context), [*filter(has_regressors, panel)]
        share = _ramp(sum(len(observed(series.values)) for series in rich), ENOUGH_POINTS)
        rich = [rich[i] for i in shuffled_by_content(series.values for series in rich)]
        try:
            if share and (share := share * self._share(rich, context)):
                return _Weighed(own, Member(_trees(rich).fit_panel(rich, context), TREES, share))
        except SkipTask:
            pass  # too little data for trees
        return own

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if not has_regressors(history):
            return self.inner.fit(history, context)
        return self.fit_panel([history], context).fit(history, context)


@dataclass(frozen=True)
class _Weighed(Wrapper):
    trees: Member

    @property
    def children(self) -> Sequence[Forecaster]:
        return (self.inner, self.trees)

    def fit(self, history: Series, context: FitContext) -> Fitted:
        if not has_regressors(history):
            return self.inner.fit(history, context)
        # Never quite 0, so that it can stand in where the trees fail.
        own = Member(self.inner, OWN, max(1 - self.trees.weight, 1e-6))
        return Combined([own, self.trees], forgiving=True).fit(history, context)
