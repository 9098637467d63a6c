"""What every layer shares: the model contract, errors, limits and seeds."""
