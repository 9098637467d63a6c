"""Timings beside peers and baselines. Run `python -m benchmarks`; docs/benchmarks.md has the results."""
