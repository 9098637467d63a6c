"""Where series come from. A new process is a file with a `BuiltIn` subclass, and a line here."""

from typing import TYPE_CHECKING

from armabench.core.registry import Registry

if TYPE_CHECKING:
    from armabench.data.processes.base import Simulated
    from armabench.data.real.sources import Source

DATA: "Registry[Simulated | Source]" = Registry(
    __name__,
    white_noise="processes.arima:WhiteNoise",
    ar="processes.arima:Ar",
    ma="processes.arima:Ma",
    arma="processes.arima:Arma",
    arima="processes.arima:Arima",
    sarima="processes.arima:SeasonalArima",
    arfima="processes.arfima:Arfima",
    structural="processes.structural:Structural",
    var="processes.var:Var",
    breaks="processes.breaks:Breaks",
    inar="processes.inar:Inar",
    markov_switching="processes.switching:MarkovSwitching",
    setar="processes.nonlinear:Setar",
    nonlinear_ar="processes.nonlinear:NonlinearAr",
    ar_garch="processes.nonlinear:ArGarch",
    csv="real.sources:DataFile",
    dataset="real.sources:Dataset",
    plugin="processes.plugin:PluginProcess",
)
