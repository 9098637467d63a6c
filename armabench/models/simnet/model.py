"""The `simnet` type. Numba, which makes its inputs, is imported only for a fit."""

from armabench import kernels
from armabench.core.contract import FitContext, Fitted
from armabench.core.series import Series
from armabench.core.tree import Forecaster, Traits
from armabench.models.base import Composite
from armabench.models.compose.whole_numbers import InWholeNumbers
from armabench.models.simnet.shipped import WEIGHTS_HASH


class ShippedNetwork(Forecaster):
    """The network with the weights that come with the package."""

    revision = int(WEIGHTS_HASH, 16)

    @property
    def kind(self) -> str:
        return "simnet_weights"

    @property
    def description(self) -> str:
        return f"a network trained on simulation, with the weights {WEIGHTS_HASH}"

    def traits(self) -> Traits:
        return Traits((kernels.FEATURES, "armabench.models.simnet.fitted"))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        from armabench.models.simnet.fitted import FittedSimnet

        return FittedSimnet.of(history)


class Simnet(Composite):
    """A small network that was trained on simulated series alone. It fits nothing."""

    cost = 1

    def build(self) -> Forecaster:
        return InWholeNumbers(ShippedNetwork())
