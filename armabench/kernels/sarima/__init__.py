"""Exact seasonal ARIMA. docs/methods.md has the mathematics."""
