"""Looking at one series: correlograms, unit roots, decomposition, white noise."""
