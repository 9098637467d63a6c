"""Other draws of a simulated process, on which a model is pretrained."""

from collections.abc import Callable, Iterable

from armabench.core.series import Array, Positions, Series

POINTS, FEWEST, MOST = 20_000_000, 20, 30_000  # of `pretrain: true`
PRETRAIN_ON_REAL_DATA = (
    "pretraining draws from a simulated process; on real series, remove it or use pooled: true"
)


def family_size(pretrain: bool | int, length: int) -> int:
    return min(max(POINTS // length, FEWEST), MOST) if pretrain is True else int(pretrain)


class Family(list[Series]):
    """A panel whose optimal forecasts are known.

    A wrapper that changes the series passes on a plain list, since those forecasts no longer hold.
    """

    def __init__(
        self, series: Iterable[Series], optimal: Callable[[int, Positions, int], Array], first: int
    ) -> None:
        super().__init__(series)
        self.optimal = optimal  # the means of one series, by its index, from origins over a horizon
        self.first_origin = first  # that will be asked of a model
