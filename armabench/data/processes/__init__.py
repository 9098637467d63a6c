"""Simulated processes. Each simulates itself and knows its optimal forecast."""
