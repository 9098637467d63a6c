"""A file for each verb. The command line and Python users call the same functions."""
