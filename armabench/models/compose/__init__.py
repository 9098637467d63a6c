"""Forecasters made of others: each lists its children, so that a model is a tree."""
