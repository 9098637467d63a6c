"""What a user may fix or bound in the search. Imports no Numba, so that configs check quickly."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from armabench.core import limits
from armabench.core.options import Count, OneOrMore, Options, Order

Triple = Annotated[OneOrMore[Order | None], Field(min_length=3, max_length=3)]


class ArimaOptions(Options):
    order: Triple | None = Field(default=None, description="[p, d, q]; a null is searched")
    seasonal_order: Triple | None = Field(default=None, description="[P, D, Q]; a null is searched")
    constant: bool | None = Field(default=None, description="a mean, or a drift after differencing")
    max_p: Order | None = Field(
        default=None, description="5, and on long series a scan of AR(6) to AR(40)"
    )
    max_q: Order = 5
    max_P: Order = 2
    max_Q: Order = 2
    max_d: Annotated[Count, Field(le=3)] = 2
    max_D: Annotated[Count, Field(le=1)] = 1
    max_order: Order = Field(default=5, description="p + q + P + Q in an exhaustive search")
    information_criterion: Literal["aicc", "aic", "bic"] = "aicc"
    stepwise: bool = Field(default=True, description="false tries every order")
    average: bool = Field(
        default=False, description="weigh all candidates' forecasts by the criterion"
    )

    estimate: Literal["likelihood", "posterior"] = Field(
        default="likelihood", description="posterior averages over coefficients and orders"
    )

    @model_validator(mode="after")
    def _one_way_to_average(self) -> Self:
        if self.average and self.estimate == "posterior":
            raise ValueError("the posterior is an average over orders already; remove average")
        return self

    @model_validator(mode="after")
    def _few_differences(self) -> Self:
        for name, triple in (("order", self.order), ("seasonal_order", self.seasonal_order)):
            if triple and (triple[1] or 0) > 3:
                raise ValueError(f"the middle of {name} counts differences, and can be 3 at most")
        most = (5 if self.max_p is None else self.max_p, self.max_q, self.max_P, self.max_Q)
        orders = 2 * math.prod(min(bound, self.max_order) + 1 for bound in most)
        if not self.stepwise and orders > limits.ARIMA_CANDIDATES:
            raise ValueError(
                f"up to {orders:,} candidates are over the limit of {limits.ARIMA_CANDIDATES:,}; "
                "lower max_order, or set stepwise: true"
            )
        return self
