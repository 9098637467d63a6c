"""The loops of the simulated processes."""
