"""Timings beside peers and baselines. docs/benchmarks.md has the command and the results."""
