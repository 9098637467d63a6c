"""The forecasters. A new one is a file with a `Model` subclass, and a line here."""

from typing import TYPE_CHECKING

from armabench.core.registry import Registry

if TYPE_CHECKING:
    from armabench.models.base import Model

MODELS: "Registry[Model]" = Registry(
    __name__,
    auto="auto.model:Auto",
    simnet="simnet.model:Simnet",
    ensemble="compose.ensemble:Ensemble",
    lstm="neural.models:Lstm",
    gru="neural.models:Gru",
    mlp="neural.models:Mlp",
    network="neural.models:Network",
    boosting="boosting.model:Boosting",
    chronos="neural.chronos:Chronos",
    auto_arima="statistical.auto_arima:AutoArima",
    fast_arima="statistical.fast_arima:FastArima",
    subset_ar="statistical.subset_ar:SubsetAr",
    ets="statistical.ets:Ets",
    ces="statistical.ces:Ces",
    theta="statistical.theta:Theta",
    intermittent="statistical.intermittent:Intermittent",
    mean="statistical.baselines:Mean",
    naive="statistical.baselines:Naive",
    seasonal_naive="statistical.baselines:SeasonalNaive",
    drift="statistical.baselines:Drift",
    oracle="statistical.oracle:Oracle",
    fitted_oracle="statistical.oracle:FittedOracle",
    plugin="compose.plugin:PluginModel",
)

ORACLE, FLOOR = ORACLES = "oracle", "fitted_oracle"
# The labels that a run may add to the user's own.
ADDED_MODELS = (ORACLE, "mean", "naive", "seasonal_naive")
