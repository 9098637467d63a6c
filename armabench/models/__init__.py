"""The forecasters. A new one is a file with a `Model` subclass, and a line here."""

from armabench.core.registry import Registry

MODELS = Registry(
    __name__,
    lstm="recurrent:Lstm",
    gru="recurrent:Gru",
    auto_arima="auto_arima:AutoArima",
    fast_arima="fast_arima:FastArimaModel",
    subset_ar="subset_ar:SubsetAr",
    ets="ets:Ets",
    theta="theta:Theta",
    mean="yardsticks:Mean",
    naive="yardsticks:Naive",
    seasonal_naive="yardsticks:SeasonalNaive",
    drift="yardsticks:Drift",
    oracle="oracle:Oracle",
    plugin="plugin:PluginModel",
)

# The labels that a run may add to the user's own.
ADDED_MODELS = ("oracle", "mean", "naive", "seasonal_naive")
