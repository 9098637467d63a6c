"""Exact seasonal ARIMA in Numba: arrays in, arrays out. docs/methods.md has the mathematics."""

# The module whose `prepare` loads the compiled kernels.
ENGINE = "armabench.kernels.sarima.warm_up"
