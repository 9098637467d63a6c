"""Real data on both sides of the reader: the keys that describe it, and the series that result."""
