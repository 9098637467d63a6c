"""Where series come from. A new process is a file with a `Simulated` subclass, and a line here."""

from armabench.core.registry import Registry

DATA = Registry(
    __name__,
    white_noise="processes.linear:WhiteNoise",
    ar="processes.linear:Ar",
    ma="processes.linear:Ma",
    arma="processes.linear:Arma",
    arima="processes.linear:Arima",
    sarima="processes.linear:SeasonalArima",
    setar="processes.nonlinear:Setar",
    nonlinear_ar="processes.nonlinear:NonlinearAr",
    ar_garch="processes.nonlinear:ArGarch",
    csv="sources:DataFile",
    dataset="sources:Dataset",
    plugin="processes.plugin:PluginProcess",
)
