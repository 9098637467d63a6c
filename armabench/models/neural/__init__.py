"""The networks. `options.py` does not import torch, so checking a config stays quick."""
