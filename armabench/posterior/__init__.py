"""Bayesian forecasts of linear models: the floor of a process, and `estimate: posterior`."""
