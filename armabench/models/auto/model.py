"""The recipe of `auto`. docs/benchmarks.md shows what each of its parts is worth."""

from armabench.core.tree import Forecaster
from armabench.kernels.sarima.options import ArimaOptions
from armabench.models.auto.consensus import Adviser, Consensus
from armabench.models.auto.explained import Explained
from armabench.models.auto.regression import AroundRegression
from armabench.models.auto.trees import BesideTrees
from armabench.models.base import Composite, SeededModel
from armabench.models.compose.latest import OnLatest
from armabench.models.compose.special_dates import WithSpecialDates
from armabench.models.compose.whole_numbers import InWholeNumbers
from armabench.models.statistical.ces import Ces
from armabench.models.statistical.fast_arima import ArimaSearch
from armabench.models.statistical.theta import Theta

# A small search, whose average is as accurate here as that of a full one.
ARIMA = ArimaSearch(ArimaOptions(max_p=3, max_q=2, max_P=1, max_Q=1, average=True))
ADVISERS = (
    Adviser(OnLatest(ARIMA), "ARIMA", 0.4),
    Adviser(OnLatest(Theta(optimised=True)), "Theta", 0.3, smooths=True),
    Adviser(OnLatest(Ces()), "CES", 0.3, smooths=True),
)


class Auto(Composite, SeededModel):
    """The best forecast that we know how to make: simnet, adapted to the data and advised."""

    cost = 2
    revision = 3

    def build(self) -> Forecaster:
        own_past = AroundRegression(Consensus(ADVISERS), ArimaSearch(ArimaOptions()))
        return InWholeNumbers(Explained(WithSpecialDates(BesideTrees(own_past))))
