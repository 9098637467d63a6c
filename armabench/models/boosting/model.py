"""The `boosting` type. Its training, and scikit-learn with it, is imported only for a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from armabench.core.contract import FitContext, Fitted
from armabench.core.series import Series
from armabench.core.tree import Forecaster, Prefitted, Traits
from armabench.models.base import Composite
from armabench.models.boosting.options import BoostingOptions
from armabench.models.compose.gaps import GapsBridged
from armabench.models.compose.joined_steps import JoinedSteps
from armabench.models.compose.special_dates import WithSpecialDates


@dataclass(frozen=True)
class _DirectRegression(Forecaster):
    options: BoostingOptions
    effort: float

    @property
    def description(self) -> str:
        return (
            f"one regression for all steps, {'across' if self.options.pooled else 'on each'} series"
        )

    def traits(self) -> Traits:
        pooled = self.options.pooled
        return Traits(
            ("armabench.models.boosting.direct", "sklearn.ensemble"),
            learns_across=pooled,
            pooled=pooled,
            fits_horizon=True,
            gains_from_batches=pooled,
        )

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        return Prefitted(self._trained(panel, context)) if self.options.pooled else self

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return self._trained([history], context)

    def _trained(self, panel: Sequence[Series], context: FitContext) -> Fitted:
        from armabench.models.boosting.direct import Direct

        return Direct(self.options, self.effort).learn(panel, context)


class Boosting(Composite, BoostingOptions):
    """Gradient-boosted trees on lags, the calendar and regressors: one model for all steps."""

    def traits(self) -> Traits:
        return Traits(random=True, uses_regressors=True)

    def regression(self, effort: float = 1.0) -> Forecaster:
        """Return the trees alone. `effort` is the share of the usual rows that they learn from."""
        return GapsBridged(JoinedSteps(_DirectRegression(self, effort)), stretches=not self.pooled)

    def build(self) -> Forecaster:
        return self.regression() if self.pooled else WithSpecialDates(self.regression())
