"""The adapted simnet, whose forecast other models may move.

An adviser's weight starts from its usual share on such a series, times the share of the past that
it has seen, and then follows least squares on simnet's past errors. At each origin it fades with
the adviser's distance from simnet, so that one which a launch or a stray value misled has no say.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.derived import Mapped
from armabench.core.distributions import Distribution, normal_score
from armabench.core.forecast import Forecast
from armabench.core.series import Array, Series
from armabench.core.tree import Forecaster, Traits
from armabench.evaluation.asking import ask
from armabench.models.compose.combine import Combination, Combined, FittedMember, Member
from armabench.models.simnet.model import ShippedNetwork

if TYPE_CHECKING:
    from armabench.models.simnet.adaptation import PastErrors

LEAD = "simnet"
FAR = 2.5  # in simnet's deviations; an adviser so far off has no weight left
SHARE_WORTH = 12.0  # the precision of the usual shares
LARGEST_ERROR = 2.5  # in deviations
# Over these ranges of points and of autocorrelation, the advice passes from one kind to the other.
SHORT, LONG = 40, 120
FLEETING, PERSISTENT = 0.3, 0.7


@dataclass(frozen=True)
class Adviser(Member):
    """A smoother serves a short series that wanders, and any other adviser serves the rest."""

    smooths: bool = False

    @property
    def description(self) -> str:
        return super().description + ", on a short series that wanders" * self.smooths


def suits_smoothers(history: Series) -> float:
    """Return from 0 to 1 how short a series is, and how far its values persist."""
    shortness, y = np.interp(len(history), (SHORT, LONG), (1, 0)), history.values
    y = np.nan_to_num(y - np.nanmean(y))
    persistence = max(y[lag:] @ y[:-lag] for lag in (1, history.period)) / (y @ y or 1.0)
    return float(shortness * np.interp(persistence, (FLEETING, PERSISTENT), (0, 1)))


def advice(means: Array, lead_means: Array, deviations: Array) -> Array:
    """Return how far an adviser would move each forecast at full weight, by Tukey's biweight."""
    moves = means - lead_means
    distances = np.abs(moves) / np.maximum(FAR * deviations, 1e-9 * np.abs(moves) + 1e-300)
    return np.asarray(moves * (1 - np.mean(distances**2, axis=1, keepdims=True)).clip(0) ** 2)


def _first_origin(fitted: Fitted) -> int:
    return max(fitted.summarise().warm_up or 0, 2)


def _past_advice(fitted: Fitted, history: Series, past: "PastErrors") -> Array:
    """Return what an adviser would have added to each past forecast, in its deviations."""
    moves, reached = np.zeros(past.means.shape), past.origins >= _first_origin(fitted)
    if reached.any():
        found = ask(fitted, history, past.origins[reached], int(past.steps.max()) + 1).mean
        means = np.take_along_axis(found, past.steps[reached], axis=1)
        moves[reached] = advice(means, past.means[reached], past.deviations[reached])
    return np.divide(moves, past.deviations, np.zeros(moves.shape), where=past.weights > 0).ravel()


def _by_least_squares(shares: Array, advised: Array, past: "PastErrors") -> Array:
    """Move the shares towards those at which the past advice would have erred least."""
    left = (past.errors.ravel() - shares @ advised).clip(-LARGEST_ERROR, LARGEST_ERROR)
    weighted = advised * past.weights.ravel()
    gram = weighted @ advised.T + SHARE_WORTH * np.eye(len(shares))
    weights = np.maximum(shares + np.linalg.solve(gram, weighted @ left), 0)
    return np.asarray(weights / max(weights.sum(), 1))


def _moved(lead: Distribution, moves: Array) -> Distribution:
    """Shift a forecast. One that rests on 0 stays there: below its mean, it moves in proportion."""
    rests = (lead.quantile(np.array([0.005]))[0] == 0) & (lead.mean > 0)
    moves = np.where(rests, np.maximum(moves, -lead.mean), moves)

    def move(values: Array) -> Array:
        shares = np.divide(values, lead.mean, np.ones_like(values), where=rests)
        return np.asarray(values + moves * shares.clip(0, 1))

    return Mapped(lead.mean + moves, lead, move)


class _Advised(Combination):
    """The first member leads, and gives the distribution its shape and its paths."""

    def _blend(self, parts: dict[int, Forecast]) -> Forecast:
        from armabench.models.simnet.fitted import tamed_reach

        if 0 not in parts:
            return super()._blend(parts)
        lead = parts.pop(0).distribution
        reach = tamed_reach(*lead.quantile(np.array([0.1, 0.5, 0.9])))
        deviations, moves = np.mean(reach, axis=0) / normal_score(80), np.zeros(lead.mean.shape)
        for place, part in parts.items():
            moves += self.members[place].weight * advice(part.mean, lead.mean, deviations)
        return Forecast.of(_moved(lead, moves))


@dataclass(frozen=True)
class Consensus(Forecaster):
    """Adapts simnet to a panel and to each series' own past, and weighs the advisers."""

    advisers: Sequence[Adviser]
    shared: Array | None = None  # the readout that the panel has taught

    @property
    def description(self) -> str:
        return "the first of these, adapted to the data and moved by those that agree with it"

    @property
    def children(self) -> Sequence[Forecaster]:
        return (Member(ShippedNetwork(), LEAD), *self.advisers)

    def traits(self) -> Traits:
        libraries = ("armabench.models.simnet.adaptation",)
        return Traits(libraries, learns_across=True, fits_horizon=True)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        from armabench.models.simnet.adaptation import shared_readout

        return dataclasses.replace(self, shared=shared_readout(panel, context))

    def fit(self, history: Series, context: FitContext) -> Fitted:
        from armabench.models.simnet.adaptation import own_readout
        from armabench.models.simnet.fitted import FittedSimnet

        readout, past = own_readout(history, context.horizon, self.shared)
        rule, advisers, columns, notes = Combined(self.advisers, forgiving=True), [], [], []
        suited = suits_smoothers(history)
        for member in self.advisers:
            if not (share := member.weight * (suited if member.smooths else 1 - suited)):
                continue
            try:
                fitted = member.fit(history, context)
                columns.append(_past_advice(fitted, history, past) if past else np.zeros(0))
            except Exception as error:
                notes.append(rule.excuse(member.name, error))
            else:
                seen = max(1 - _first_origin(fitted) / len(history), 0)
                advisers.append(FittedMember(fitted, member.name, share * seen))
        weights = np.array([adviser.weight for adviser in advisers])
        if past and advisers:
            weights = _by_least_squares(weights, np.array(columns), past)
        lead = FittedMember(FittedSimnet.of(history, readout), LEAD, 1 - float(weights.sum()))
        weighed = [a._replace(weight=float(w)) for a, w in zip(advisers, weights, strict=True)]
        return _Advised(rule, [lead, *weighed], notes)
