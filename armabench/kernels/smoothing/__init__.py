"""Exponential smoothing: ETS, its complex form, and the dynamic Theta model."""
