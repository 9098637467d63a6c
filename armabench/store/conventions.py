"""The statistics that a run keeps from the format that it began in."""

from typing import TYPE_CHECKING, NamedTuple

from armabench.core.forecast import Forecast
from armabench.core.series import Array
from armabench.evaluation.metrics import ExpectedLosses, Optimum, pinball

if TYPE_CHECKING:
    import pandas as pd

EARLIER_ESTIMATOR = (
    "This run's excess figures came from the earlier estimator, of version 0.2.0 and before. It "
    "overstates them where a replicate has few independent errors, and the excess CRPS on counts. "
    "Run resolved.yaml again for unbiased figures."
)


class Conventions(NamedTuple):
    """How a run's scores are made and averaged. The defaults are the present format's."""

    realised_divisor: bool = False  # an excess is divided by the optimum's loss in that replicate
    pools_squares: bool = True  # a root metric over replicates is the root of their mean square
    skewed_intervals: bool = True  # the interval of a mean excess allows for its skew
    shared_cases_only: bool = False  # means cover only the cases that every model finished

    def counted(self, succeeded: "pd.DataFrame") -> "pd.DataFrame":
        """Return those of a run's successful entries that its means cover."""
        return _shared_cases(succeeded) if self.shared_cases_only else succeeded


BY_FIRST_FORMAT = {
    1: Conventions(
        realised_divisor=True, pools_squares=False, skewed_intervals=False, shared_cases_only=True
    ),
    2: Conventions(realised_divisor=True, pools_squares=False),
}


def with_realised_divisor(optimal: Forecast, actual: Array) -> Optimum:
    """Take the optimum's realised losses as its expected ones, and any process as continuous."""
    realised = ExpectedLosses((actual - optimal.mean) ** 2, pinball(optimal, actual))
    return Optimum(optimal, realised, continuous=True)


def _shared_cases(entries: "pd.DataFrame") -> "pd.DataFrame":
    """Keep the cases that all of a cell's models finished, less the rarest while there are none."""
    kept, case = [], ["series_id", "replicate"]
    for _, rest in entries.groupby("cell"):
        while not (shared := rest.groupby(case).transform("size") == rest["model"].nunique()).any():
            rest = rest[rest["model"] != rest["model"].value_counts().idxmin()]
        kept += rest.index[shared].tolist()
    return entries.loc[sorted(kept)]
