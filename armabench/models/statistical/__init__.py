"""The classical models, a file for each family."""
