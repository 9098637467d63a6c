"""LSTM and GRU. Only the options live here, so that checking a config does not import torch."""

from armabench.models.neural.options import Gru, Lstm

__all__ = ["Gru", "Lstm"]
