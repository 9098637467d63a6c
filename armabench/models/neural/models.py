"""The network types. Their training, and torch with it, is imported only for a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from armabench import kernels
from armabench.core.contract import FitContext, Fitted
from armabench.core.series import Series
from armabench.core.tree import Forecaster, Pooled, Prefitted, Traits
from armabench.models.base import Composite
from armabench.models.compose.gaps import GapsBridged
from armabench.models.compose.joined_steps import JoinedSteps
from armabench.models.neural.devices import is_gpu
from armabench.models.neural.options import FeedForward, Neural, OwnNetwork, Recurrent


@dataclass(frozen=True)
class _LocalNetwork(Forecaster):
    options: Neural

    @property
    def description(self) -> str:
        return "a network for each series"

    def traits(self) -> Traits:
        return Traits(("armabench.models.neural.local", kernels.SARIMA))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        from armabench.models.neural.local import fit_network

        return fit_network(self.options, history, context)


@dataclass(frozen=True)
class _PooledNetwork(Pooled):
    options: Neural

    @property
    def description(self) -> str:
        return "one network across series"

    def traits(self) -> Traits:
        return replace(super().traits(), libraries=("armabench.models.neural.pooled",))

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        from armabench.models.neural.pooled import train_pooled

        return Prefitted(train_pooled(self.options, panel, context))


class _PretrainedNetwork(_PooledNetwork):
    @property
    def description(self) -> str:
        return "one network for other draws of the process"

    def traits(self) -> Traits:
        libraries = ("armabench.models.neural.pretrained", kernels.SARIMA)
        return replace(super().traits(), libraries=libraries)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Forecaster:
        from armabench.models.neural.pretrained import pretrain

        return Prefitted(pretrain(self.options, panel, context))


class _NeuralModel(Composite, Neural):
    def traits(self) -> Traits:
        return Traits(random=True, uses_regressors=True, on_gpu=is_gpu(self.device))

    def build(self) -> Forecaster:
        if self.pooled:
            return GapsBridged(JoinedSteps(_PooledNetwork(self)))
        return JoinedSteps(_PretrainedNetwork(self)) if self.pretrain else _LocalNetwork(self)


class Lstm(_NeuralModel, Recurrent):
    """A long short-term memory network in PyTorch."""

    title = "LSTM"


class Gru(_NeuralModel, Recurrent):
    """A gated recurrent network in PyTorch."""

    title = "GRU"


class Mlp(_NeuralModel, FeedForward):
    """A feed-forward network on a window of values."""


class Network(_NeuralModel, OwnNetwork):
    """Your own torch module, with the scaling, training and intervals of the others."""
