"""Numba kernels: arrays in, arrays out. They share one optimiser and one cache.

Each family is compiled when it is first needed. These name the modules that load them.
"""

SARIMA = "armabench.kernels.sarima.warm_up"
SMOOTHING = "armabench.kernels.smoothing.warm_up"
FEATURES = "armabench.kernels.features.warm_up"
PROCESSES = "armabench.kernels.processes.warm_up"
POSTERIOR = "armabench.kernels.posterior.warm_up"
