"""Numba kernels: arrays in, arrays out. They share one optimiser and one cache."""
