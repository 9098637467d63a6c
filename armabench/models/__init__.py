"""The forecasters. A new one is a file with a `Model` subclass, and a line here."""

from armabench.core.registry import Registry

MODELS = Registry(
    __name__,
    lstm="neural:Lstm",
    gru="neural:Gru",
    auto_arima="statistical.auto_arima:AutoArima",
    fast_arima="statistical.fast_arima:FastArimaModel",
    subset_ar="statistical.subset_ar:SubsetAr",
    ets="statistical.ets:Ets",
    theta="statistical.theta:Theta",
    mean="statistical.yardsticks:Mean",
    naive="statistical.yardsticks:Naive",
    seasonal_naive="statistical.yardsticks:SeasonalNaive",
    drift="statistical.yardsticks:Drift",
    oracle="oracle:Oracle",
    plugin="plugin:PluginModel",
)

# The labels that a run may add to the user's own.
ADDED_MODELS = ("oracle", "mean", "naive", "seasonal_naive")
