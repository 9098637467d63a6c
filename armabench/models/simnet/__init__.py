"""A small network that was trained on simulated series alone. `armabench.training` makes it."""
