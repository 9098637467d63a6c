"""Scores on the standard suite, beside the reference results that ship with the package."""
