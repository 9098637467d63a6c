"""`auto` has no options of its own."""

from collections.abc import Sequence

from armabench import kernels
from armabench.core.contract import FitContext, Forecaster
from armabench.core.series import Series
from armabench.models.base import RandomModel

CHOOSING = "armabench.models.auto.choosing"


class Auto(RandomModel):
    """The best forecast that we know how to make: a mean of the models that suit the data."""

    needs = (kernels.SARIMA, kernels.SMOOTHING, CHOOSING)
    cost = 2
    revision = 2

    @property
    def learns_across(self) -> bool:
        return True

    @property
    def uses_regressors(self) -> bool:
        return True

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        from armabench.models.auto.choosing import choose

        return choose(panel, context)
