"""Trains `simnet` on simulated series: `python -m armabench.training --help`."""
